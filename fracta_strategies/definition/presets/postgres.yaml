server: "@modelcontextprotocol/server-postgres"
# Its one tool is not listed as read-only: a statement can end the read-only transaction that it is run in.
tools:
  query: {}
