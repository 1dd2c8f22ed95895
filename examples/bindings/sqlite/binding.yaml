# sshd logins in SQLite, for login-brute-force.
source_bindings:
  logins:
    preset: sqlite
    mcp_args:
      # One row more than max_rows, so that a larger table is reported as partial.
      query: SELECT line, src_ip, outcome, "user", attempts FROM sshd_logins ORDER BY line LIMIT 50001
    max_rows: 50000
