server: mcp-server-motherduck
# execute_query is not listed: under --read-write it runs any statement.
read_only: [list_databases, list_tables, list_columns]
tools:
  execute_query:
    items_path: rows
    columns_path: columns
