- name: A session's start and end are one connection, whatever its rule is called
  text: |
    <14>Mar 14 09:05:00 fw 1,2024/03/14 09:05:00,0072,TRAFFIC,start,2049,2024/03/14 09:05:00,10.0.0.4,203.0.113.7,192.0.2.1,203.0.113.7,web,,,ssl,vsys1,trust,untrust,eth1,eth2,fwd,2024/03/14 09:05:00,7,1,50000,443,41304,443,0x400070,tcp,allow,200,60,140,6,2024/03/14 09:00:00,0,any
    <14>Mar 14 09:05:00 fw 1,2024/03/14 09:05:00,0072,TRAFFIC,end,2049,2024/03/14 09:05:00,10.0.0.4,203.0.113.7,192.0.2.1,203.0.113.7,"web, mail",,,ssl,vsys1,trust,untrust,eth1,eth2,fwd,2024/03/14 09:05:00,7,1,50000,443,41304,443,0x400070,tcp,allow,412,272,140,6,2024/03/14 09:00:00,30,any
    <14>Mar 14 09:05:00 fw 1,2024/03/14 09:05:00,0072,TRAFFIC,drop,2049,2024/03/14 09:05:00,10.0.0.4,203.0.113.7,192.0.2.1,203.0.113.7,rest,,,ssl,vsys1,trust,untrust,eth1,eth2,fwd,2024/03/14 09:05:00,0,1,50000,443,41304,443,0x400070,tcp,deny,200,60,140,6,2024/03/14 09:00:00,0,any
  expect:
    network_connection:
      - {ts: "2024-03-14T09:00:00Z", src_ip: 10.0.0.4, dst_ip: 203.0.113.7, dst_port: 443, bytes_out: 272, outcome: null}
      - {protocol: tcp, outcome: rejected}
