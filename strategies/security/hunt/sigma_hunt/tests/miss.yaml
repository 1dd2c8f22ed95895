# Without command lines the rule cannot match, so there is no all-clear.
tables:
  events:
    - {EventID: 4688, Channel: Security, Computer: ws2, NewProcessName: 'C:\Windows\System32\vssadmin.exe'}
  rules: ../fixtures/rules.yml
expect:
  verdict: inconclusive
  findings: []
  coverage: {cannot_match: 1, missing_fields: [{field: CommandLine}]}
