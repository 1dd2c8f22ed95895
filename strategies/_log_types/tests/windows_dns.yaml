- name: In the debug log, a lookup is a client's query and the answer to it
  text: |
    DNS Server log file creation at 2025-03-14 09:00:00

    2025-03-14 09:00:00 0D48 PACKET  000000000181D1C0 UDP Rcv 192.0.2.7       0c6b   Q [0001   D   NOERROR] A      (4)gone(7)example(0)
    2025-03-14 09:00:00 0D48 PACKET  000000000509A200 UDP Snd 198.51.100.53   b94d   Q [0001   D   NOERROR] A      (4)gone(7)example(0)
    2025-03-14 09:00:01 0D48 PACKET  00000000045FDBF0 UDP Rcv 198.51.100.53   b94d R Q [8381   DR NXDOMAIN] A      (4)gone(7)example(0)
    2025-03-14 09:00:01 0D48 PACKET  000000000181D1C0 UDP Snd 192.0.2.7       0c6b R Q [8381   DR NXDOMAIN] A      (4)gone(7)example(0)
    2025-03-14 09:00:02 0D48 PACKET  000000000181D1C0 UDP Rcv 192.0.2.8       0c6c   Q [0001   D   NOERROR] TXT    (4)Slow(7)example(0)
    2025-03-14 09:00:03 0D48 PACKET  000000000181D1C0 UDP Rcv 192.0.2.8       0c6d   U [0028       NOERROR] SOA    (4)corp(7)example(0)
  expect:
    dns:
      - {ts: "2025-03-14T09:00:01Z", src_ip: 192.0.2.7, query_name: gone.example, qtype: A, rcode: NXDOMAIN}
      - {src_ip: 192.0.2.8, query_name: slow.example, qtype: TXT, rcode: null}
  receipt:
    dns: {other_events: 4}

- name: The server's analytic events, and the client's
  records:
    - {Channel: Microsoft-Windows-DNSServer/Analytical, EventID: 256, InterfaceIP: 192.0.2.53, Source: 192.0.2.7, QNAME: gone.example., QTYPE: 1, XID: 9}
    - {Channel: Microsoft-Windows-DNSServer/Analytical, EventID: 260, Destination: 198.51.100.53, QNAME: gone.example., QTYPE: 1, XID: 8}
    - {Channel: Microsoft-Windows-DNSServer/Analytical, EventID: 257, InterfaceIP: 192.0.2.53, Destination: 192.0.2.7, QNAME: gone.example., QTYPE: 1,
       XID: 9, RCODE: 3}
    - {Channel: Microsoft-Windows-DNS-Client/Operational, EventID: 3006, Computer: PC, QueryName: www.example, QueryType: 28}
    - {Channel: Microsoft-Windows-DNS-Client/Operational, EventID: 3008, Computer: PC, QueryName: www.example, QueryType: 28, QueryStatus: 0,
       QueryResults: "2001:db8::80;"}
  expect:
    dns:
      - {src_ip: 192.0.2.7, dst_ip: 192.0.2.53, src_host: null, query_name: gone.example, qtype: A, rcode: NXDOMAIN}
      - {src_ip: null, src_host: PC, qtype: AAAA, rcode: NOERROR, answer_ips: ["2001:db8::80"]}

- name: Log Analytics
  records:
    - {TimeGenerated: "2025-03-03T09:00:00Z", Computer: DC, EventId: 257, SubType: LookupQuery, ClientIP: 192.0.2.7, Name: www.example,
       QueryType: A, ResultCode: 0, IPAddresses: "203.0.113.80, 203.0.113.81"}
  expect:
    dns: [{src_ip: 192.0.2.7, query_name: www.example, rcode: NOERROR, answer_ips: [203.0.113.80, 203.0.113.81]}]
