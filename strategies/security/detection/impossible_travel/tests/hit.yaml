# chen is in Singapore within the hour. ada has time to fly to New York, and the login as dara failed.
tables:
  logins: ../fixtures/logins.parquet
expect:
  verdict: findings
  severity: medium
  travellers:
    - {user: chen, from_place: "London, GB", to_place: "Singapore, SG", distance_km: 10848, to_ip: 203.0.113.7, trips: 1}
  skipped:
    - {reason: outcome failure, rows: 1}
