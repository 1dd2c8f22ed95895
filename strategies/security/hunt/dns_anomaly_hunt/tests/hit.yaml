params: {limit: 1}
tables:
  dns: ../fixtures/dns.parquet
expect:
  verdict: findings
  severity: high
  tunnels:
    - {domain: relay.example, subdomains: 150, characters: 7500, txt_queries: 150, clients: 1}
  failing_clients:
    - {src_ip: 10.0.0.44, failed_domains: 40}
  odd_names:
    - {reason: long, label_length: 48, like_it: 150}
