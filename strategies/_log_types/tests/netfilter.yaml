- name: A packet that opens a connection is one, and a reply is none
  text: |
    2024-03-14T09:00:00Z gw kernel: [12.5] [UFW BLOCK] IN=eth0 OUT= MAC=00:00 SRC=203.0.113.7 DST=192.0.2.1 LEN=52 TTL=115 ID=1 DF PROTO=TCP SPT=17805 DPT=445 WINDOW=8192 RES=0x00 SYN URGP=0
    2024-03-14T09:00:01Z gw kernel: [12.6] [UFW BLOCK] IN=eth0 OUT= MAC=00:00 SRC=203.0.113.7 DST=192.0.2.1 LEN=52 TTL=115 ID=2 PROTO=TCP SPT=443 DPT=50000 WINDOW=8192 RES=0x00 ACK SYN URGP=0
    2024-03-14T09:00:02Z gw kernel: IN= OUT=eth0 SRC=2001:0db8:0000:0000:0000:0000:0000:0001 DST=2001:0db8:0000:0000:0000:0000:0000:0002 LEN=80 PROTO=UDP SPT=50000 DPT=53 LEN=40
    2024-03-14T09:00:03Z gw kernel: IN=eth0 OUT= MAC=00:00 SRC=203.0.113.53 DST=192.0.2.1 LEN=80 PROTO=UDP SPT=53 DPT=50000 LEN=40
    2024-03-14T09:00:04Z gw kernel: IN=eth0 OUT= MAC=00:00 SRC=203.0.113.7 DST=192.0.2.1 LEN=84 PROTO=ICMP TYPE=8 CODE=0 ID=1 SEQ=1
    2024-03-14T09:00:05Z gw kernel: IN=eth0 OUT= MAC=00:00 SRC=203.0.113.9 DST=192.0.2.1 LEN=84 PROTO=ICMP TYPE=3 CODE=1 [SRC=192.0.2.1 DST=203.0.113.7 LEN=84 PROTO=ICMP TYPE=8 CODE=0 ]
  expect:
    network_connection:
      - {src_ip: 203.0.113.7, dst_ip: 192.0.2.1, dst_port: 445, protocol: tcp, outcome: rejected}
      - {src_ip: "2001:db8::1", dst_port: 53, protocol: udp, outcome: null}
      - {src_ip: 203.0.113.7, dst_port: null, protocol: icmp}
