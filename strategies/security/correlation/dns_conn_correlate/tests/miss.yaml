# Two clients reach one address by different names, and each is given its own.
tables:
  dns:
    - {ts: 2025-03-03T09:00:00Z, src_ip: 10.0.0.12, query: a.example, answers: [cdn.example, 198.51.100.10]}
    - {ts: 2025-03-03T09:00:05Z, src_ip: 10.0.0.13, query: b.example, answers: [198.51.100.10]}
  conn:
    - {ts: 2025-03-03T09:00:00Z, src_ip: 10.0.0.12, dst_ip: 10.0.0.1, dst_port: 53}
    - {ts: 2025-03-03T09:01:00Z, src_ip: 10.0.0.12, dst_ip: 198.51.100.10, dst_port: 443}
    - {ts: 2025-03-03T09:01:00Z, src_ip: 10.0.0.13, dst_ip: 198.51.100.10, dst_port: 443}
expect:
  verdict: clear
  unnamed: []
  named: [{name: a.example, connections: 1}, {name: b.example, connections: 1}]
