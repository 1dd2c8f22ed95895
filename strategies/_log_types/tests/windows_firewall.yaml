- name: pfirewall.log, in which a late reply is no connection
  text: |
    #Version: 1.5
    #Software: Microsoft Windows Firewall
    #Time Format: Local
    #Fields: date time action protocol src-ip dst-ip src-port dst-port size tcpflags tcpsyn tcpack tcpwin icmptype icmpcode info path pid

    2025-03-03 09:00:00 ALLOW TCP 10.0.0.7 198.51.100.4 50000 443 0 - 0 0 0 - - - SEND 420
    2025-03-03 09:00:01 DROP TCP 198.51.100.4 10.0.0.7 443 50000 40 AR 1 1 0 - - - RECEIVE 0
    2025-03-03 09:00:02 DROP TCP 203.0.113.7 10.0.0.7 40000 445 52 S 1 0 64240 - - - RECEIVE 4
    2025-03-03 09:00:03 ALLOW ICMP 10.0.0.7 10.0.0.1 - - 0 - - - - 8 0 - SEND 4
  expect:
    network_connection:
      - {ts: "2025-03-03T09:00:00Z", src_ip: 10.0.0.7, src_port: 50000, dst_ip: 198.51.100.4, dst_port: 443, protocol: tcp, outcome: null, bytes_out: null}
      - {src_ip: 203.0.113.7, direction: inbound, outcome: rejected}
      - {protocol: icmp, dst_port: null}
  receipt:
    network_connection: {other_events: 1}

- name: Log Analytics
  records:
    - {TimeGenerated: "2025-03-03T09:00:00Z", Computer: PC, FirewallAction: ALLOW, Protocol: UDP, SourceIP: 10.0.0.7, SourcePort: 50000,
       DestinationIP: 10.0.0.2, DestinationPort: 53}
  expect:
    network_connection: [{ts: "2025-03-03T09:00:00Z", hostname: PC, dst_ip: 10.0.0.2, dst_port: 53, protocol: udp}]
