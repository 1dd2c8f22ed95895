tables:
  cloudtrail: ../fixtures/cloudtrail.parquet
expect:
  verdict: findings
  severity: high
  denied_calls: 25
  denied:
    - {principal: "arn:aws:iam::111122223333:user/intern", calls: 24, actions: 4}
    - {principal: "arn:aws:iam::111122223333:user/ci", calls: 1, top_action: DeleteTrail}
  tampering:
    - {event_name: DeleteTrail, succeeded: false}
    - {event_name: StopLogging, principal: "arn:aws:iam::111122223333:user/ci", succeeded: true, target: audit}
  secret_reads:
    - {principal: "arn:aws:iam::111122223333:user/ci", calls: 12, secrets: 6, failed: 0}
  risky_actions:
    - {tactic: persistence, event_name: CreateAccessKey, succeeded: 1}
  risky_access:
    - {finding: console login without MFA, principal: "arn:aws:iam::111122223333:user/intern"}
