# Sysmon's event 1 and the Security log's 4688 are both process creation.
tables:
  events: ../fixtures/events.jsonl
  rules: ../fixtures/rules.yml
expect:
  verdict: findings
  severity: high
  findings:
    - {title: Shadow copies deleted, author: fracta, matches: 2, hosts: [ws1, ws2], first_time: "2025-03-14T09:01:00Z"}
  coverage: {evaluated: 1, no_source: 1, missing_sources: [{source: aws/cloudtrail, rules: 1}]}
