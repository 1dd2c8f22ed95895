# sshd logins in a DuckDB file, for login-brute-force. The server cuts a reply at 1,024 rows
# or at its --max-chars. Raise the first with --max-rows; a cut reply makes the run partial.
source_bindings:
  logins:
    preset: motherduck
    mcp_server: duckdb
    mcp_args:
      sql: SELECT line, src_ip, outcome, "user", attempts FROM sshd_logins ORDER BY line
