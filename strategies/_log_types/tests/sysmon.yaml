- name: A process, which the Security channel also logs
  records:
    - {Channel: Security, EventID: 4688, Computer: PC, NewProcessId: "0x1a4", ProcessId: "0x10", NewProcessName: 'C:\T\A.exe'}
    - {Channel: Microsoft-Windows-Sysmon/Operational, EventID: 1, Computer: PC, TimeCreated: "2025-03-03T09:00:07Z",
       UtcTime: "2025-03-03 09:00:00.123", ProcessGuid: "{0A0A0A0A-0000-0000-0000-00000000000B}", ProcessId: 420,
       Image: 'C:\t\a.exe', CommandLine: a -x, User: 'CORP\Dana', ParentProcessId: 16, ParentImage: "-",
       ParentProcessGuid: "{00000000-0000-0000-0000-000000000000}", ParentCommandLine: b,
       Hashes: "MD5=00,SHA256=ABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABABAB"}
    - {Channel: Microsoft-Windows-Sysmon/Operational, EventID: 5, Image: 'C:\t\a.exe'}
  expect:
    process_start:
      - {ts: "2025-03-03T09:00:00.123Z", hostname: PC, pid: 420, process_guid: 0a0a0a0a-0000-0000-0000-00000000000b, user: dana,
         user_domain: corp, parent_pid: 16, parent_image: null, parent_process_guid: null, parent_command_line: b,
         sha256: abababababababababababababababababababababababababababababababab}
  receipt:
    process_start: {other_events: 2}

- name: On Linux an account keeps its case
  records:
    - {Channel: Linux-Sysmon/Operational, EventID: 1, Image: /bin/sh, User: Dana}
  expect:
    process_start: [{user: Dana, user_domain: null}]

- name: Connections are from their callers, and count once
  records:
    - {EventID: 3, Computer: PC, Initiated: true, Protocol: tcp, SourceIp: "2001:db8:0:0:0:0:0:10", SourcePort: 50000,
       DestinationIp: "2001:db8:0:0:0:0:0:80", DestinationPort: 443, Image: 'C:\t\a.exe'}
    - {EventID: 5156, Computer: PC, Direction: "%%14593", Protocol: 6, SourceAddress: "2001:db8::10", SourcePort: 50000,
       DestAddress: "2001:db8::80", DestPort: 443}
    - {EventID: 3, Computer: DC, Initiated: false, Protocol: udp, SourceIp: 10.0.0.2, SourcePort: 53, DestinationIp: 10.0.0.7, DestinationPort: 50001}
    - {EventID: 3, Computer: DC, Initiated: false, Protocol: tcp, SourceIp: 10.0.0.7, SourcePort: 50002, DestinationIp: 10.0.0.2, DestinationPort: 389}
  expect:
    network_connection:
      - {src_ip: "2001:db8::10", dst_ip: "2001:db8::80", dst_port: 443, protocol: tcp, image: 'C:\t\a.exe'}
      - {src_ip: 10.0.0.7, dst_port: 53}
      - {src_ip: 10.0.0.7, dst_port: 389}

- name: Lookups, in an export with no event ID
  text: |
    UtcTime,Computer,QueryName,QueryStatus,QueryResults
    2025-03-03 09:00:00.000,PC,WWW.example.com,0,type:  5 cdn.example;::ffff:203.0.113.80;
    2025-03-03 09:00:01.000,PC,gone.example,9003,-
  expect:
    dns:
      - {src_host: PC, src_ip: null, query_name: www.example.com, rcode: NOERROR, answer_ips: [203.0.113.80], event_kind: 22}
      - {rcode: NXDOMAIN, answers: null}
    process_start: []
