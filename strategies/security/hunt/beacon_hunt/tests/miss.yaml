params: {min_connections: 5, min_score: 0.5}
tables:
  conn:
    - {ts: 2025-03-03T09:00:00Z, src_ip: 10.0.0.12, dst_ip: 198.51.100.10, dst_port: 443}
    - {ts: 2025-03-03T09:00:04Z, src_ip: 10.0.0.12, dst_ip: 198.51.100.10, dst_port: 443}
    - {ts: 2025-03-03T09:07:00Z, src_ip: 10.0.0.12, dst_ip: 198.51.100.10, dst_port: 443}
    - {ts: 2025-03-03T09:07:30Z, src_ip: 10.0.0.12, dst_ip: 198.51.100.10, dst_port: 443}
    - {ts: 2025-03-03T11:30:00Z, src_ip: 10.0.0.12, dst_ip: 198.51.100.10, dst_port: 443}
expect: {verdict: clear, beacons: [], beacons_total: 0, connections: 5}
