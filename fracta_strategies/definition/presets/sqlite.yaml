server: mcp-server-sqlite
read_only: [read_query, list_tables, describe_table]
tools:
  read_query:
    response_adapter: python_literal
