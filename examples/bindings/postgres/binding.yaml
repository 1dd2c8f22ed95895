# sshd logins in PostgreSQL, for login-brute-force. The server sends a JSON array, with bigint values as text.
source_bindings:
  logins:
    preset: postgres
    mcp_args:
      # One row more than max_rows, so that a larger table is reported as partial.
      sql: SELECT line, src_ip, outcome, "user", attempts FROM sshd_logins ORDER BY line LIMIT 100001
    max_rows: 100000
