params: {match: mimikatz}
tables:
  processes: ../fixtures/processes.parquet
expect: {verdict: clear, matches: [], matches_total: 0, processes: 126}
