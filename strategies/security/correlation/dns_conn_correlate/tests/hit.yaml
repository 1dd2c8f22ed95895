tables:
  conn: ../fixtures/conn.parquet
  dns: ../fixtures/dns.parquet
expect:
  verdict: findings
  severity: low
  unnamed:
    - {src_ip: 10.0.0.23, dst_ip: 203.0.113.50, connections: 360, private: false}
    - {dst_ip: 10.0.0.1, private: true}
  named:
    - {name: www.example.com, dst_ip: 198.51.100.10, connections: 500}
    - {name: mail.example.com}
    - {name: docs.example.org}
