- name: The outcome is in the error, whatever the operation and the status say
  records:
    - {CreationTime: "2025-03-03T09:00:00", Operation: UserLoggedIn, ResultStatus: Succeeded, UserId: Ann@Corp.example,
       ClientIP: "[2001:db8:0::1]:443", LogonError: InvalidUserNameOrPassword,
       ExtendedProperties: [{Name: UserAgent, Value: curl/8}]}
    - {Operation: UserLoginFailed, ResultStatus: Success, UserId: ann@corp.example, ErrorNumber: "50076"}
    - {Operation: UserLoginFailed, UserId: ann@corp.example, LogonError: BlockedByConditionalAccess}
    - {Operation: UserLoginFailed, UserId: Not Available, ErrorNumber: "50058"}
    - {Operation: UserLoginFailed, UserId: Not Available, ErrorNumber: "999999"}
    - {Operation: UserLoggedIn, UserId: ann@corp.example, ErrorNumber: "0", LogonError: None, ActorIpAddress: 192.0.2.1}
    - {Operation: PasswordLogonInitialAuthUsingPassword, ResultStatus: failed, UserId: ann@corp.example}
  expect:
    authentication:
      - {ts: "2025-03-03T09:00:00Z", user: ann@corp.example, src_ip: "2001:db8::1", outcome: failure,
         reason: bad_password, user_agent: curl/8}
      - {outcome: mfa_stopped}
      - {outcome: blocked, reason: policy}
      - {outcome: failure, user: null}
      - {outcome: success, src_ip: 192.0.2.1}
      - {outcome: failure}
- name: A cmdlet, which overlapping searches returned twice
  records:
    - &rule
      CreationDate: /Date(1740992400000)/
      Operations: New-InboxRule
      AuditData: {CreationTime: "2025-03-03T09:00:00", Id: r1, Operation: New-InboxRule, Workload: Exchange, UserType: 2,
        UserId: ann@corp.example, ResultStatus: "True", ClientIP: "203.0.113.9:2849", ObjectId: Rule,
        Parameters: [{Name: ForwardTo, Value: 'x"@evil.example'}, {Name: Force, Value: null}]}
    - *rule
  expect:
    authentication: []
    cloud_api:
      - {provider: m365, service: exchange, event_name: New-InboxRule, identity_type: Admin, src_ip: 203.0.113.9,
         outcome: success, target: Rule, arguments: {ForwardTo: 'x"@evil.example', Force: null}}
  receipt:
    cloud_api: {duplicates: 1}
- name: Elastic's documents, whose outcome follows the status
  records:
    - {"@timestamp": "2025-03-03T09:00:00Z", event: {action: UserLoginFailed, outcome: success}, source: {ip: 203.0.113.9},
       o365: {audit: {UserId: ann@corp.example, ErrorNumber: "50126"}}}
  expect:
    authentication: [{user: ann@corp.example, src_ip: 203.0.113.9, outcome: failure}]
