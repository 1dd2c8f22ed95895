tables:
  logins: ../fixtures/logins.parquet
expect:
  verdict: findings
  severity: high
  sources:
    - {src_ip: 203.0.113.7, failures: 120, users: 1, successes: 1, pattern: guessing}
    - {src_ip: 198.51.100.23, failures: 60, users: 30, successes: 0, pattern: spraying}
  suspect_logins:
    - {src_ip: 203.0.113.7, user: deploy, failures_before: 120, successes: 1}
  accounts:
    - {user: deploy, failures: 120, addresses: 1}
