server: ClickHouse/mcp-clickhouse
# Whether a query may write depends on the server's settings, so neither query tool is listed.
read_only: [list_databases, list_tables]
tools:
  run_query:
    items_path: rows
    columns_path: columns
  run_chdb_select_query: {}
