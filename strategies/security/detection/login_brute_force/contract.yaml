name: login-brute-force
version: 1.1.0
description: >-
  Ranks the addresses that guess or spray passwords, and finds the accounts that they then got into.
  For the rows behind a finding, query the table's `authentication` events by `src_ip`, `src_host` or `user`.
tags: [detection, authentication, credential-access, T1110, failed-logons, ssh, rdp, sign-in]

params:
  min_failures: {type: int, default: 10, min: 1, description: Failed attempts that put a source or an account on a list. A spray needs fewer.}
  failure_values: {type: list, description: "More of the log's own words or event codes that mean a failed login."}
  success_values: {type: list, description: "More of the log's own words or event codes that mean a successful login."}
  limit: {type: int, default: 20, min: 1, description: The longest that any list may be.}

requires:
  tables:
    logins:
      description: Login attempts.
      events: authentication
      also_events: [failure_values, success_values]
      columns:
        outcome: {}
        src_ip: {optional: true}
        src_host: {optional: true}
        user: {optional: true}
        outcome_code: {optional: true}
        logon_type: {optional: true}
        ts: {optional: true}
        attempts: {optional: true}
        session_tries: {optional: true}
        event_kind: {optional: true}
        sequence: {optional: true}
