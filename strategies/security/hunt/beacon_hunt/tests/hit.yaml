# An implant on a jittered one-minute timer outranks a clock that is steadier, and browsing that is busier.
tables:
  conn: ../fixtures/conn.parquet
expect:
  verdict: findings
  severity: medium
  beacons:
    - {src_ip: 10.0.0.23, dst_ip: 203.0.113.50, dst_port: 443, connections: 360, dst_clients: 1, routine: null}
    - {src_ip: 10.0.0.11, dst_ip: 10.0.0.1, dst_port: 123, median_interval_s: 256, mad_s: 0, score: 0.5, routine: NTP}
    - {src_ip: 10.0.0.12, dst_ip: 198.51.100.10, connections: 500}
