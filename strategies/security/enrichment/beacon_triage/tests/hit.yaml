params: {tool: intel.lookup, limit: 1}
tables:
  conn: ../fixtures/conn.parquet
  dns: ../fixtures/dns.parquet
mcp:
  - {tool: intel.lookup, arguments: {indicator: 203.0.113.50}, result: {reports: 12}}
expect:
  verdict: findings
  severity: high
  beacons:
    - priority: high
      dst_ip: 203.0.113.50
      reasons: [steady timing, few hosts talk to it, no DNS lookup for it]
  beacons_total: 3
  lookups: [{indicator: 203.0.113.50, lookup: {reports: 12}}]
