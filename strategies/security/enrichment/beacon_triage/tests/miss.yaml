params: {min_connections: 1000}
tables:
  conn: ../fixtures/conn.parquet
expect: {verdict: clear, beacons: [], beacons_total: 0, dns_consulted: false}
