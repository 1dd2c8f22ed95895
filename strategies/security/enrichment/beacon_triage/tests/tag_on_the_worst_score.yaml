# A tag counts on every pair, not only on those that score well enough to be shown.
params: {limit: 1}
tables:
  conn: ../fixtures/conn.parquet
graph: >
  CREATE (:IP {address: '203.0.113.50'})-[:TAGGED]->(:Tag {name: 'benign'}),
         (:IP {address: '198.51.100.10'})-[:TAGGED]->(:Tag {name: 'malicious'})
expect:
  beacons: [{priority: high, dst_ip: 198.51.100.10}]
