- name: The Reports API
  records:
    - &login
      id: {time: "2025-03-03T09:00:00Z", applicationName: login}
      actor: {email: Ann@corp.example}
      ipAddress: 203.0.113.9
      events:
        - name: login_failure
          parameters: [{name: login_type, value: google_password}, {name: login_failure_type, value: login_failure_invalid_password}]
    - {<<: *login, events: [{name: login_verification}, {name: login_success}]}
    - <<: *login
      events:
        name: login_challenge
        parameters: [{name: login_challenge_method, multiValue: [password, google_prompt]}, {name: login_challenge_status, value: Challenge Failed.}]
    - <<: *login
      actor: {key: Google}
      events: [{name: suspicious_login, parameters: [{name: affected_email_address, value: bo@corp.example}]}]
    - {<<: *login, events: [{name: 2sv_disable}]}
  expect:
    authentication:
      - {user: ann@corp.example, src_ip: 203.0.113.9, outcome: failure, reason: bad_password, method: password}
      - {outcome: success}
      - {outcome: mfa_stopped}
      - {user: bo@corp.example, outcome: blocked}
    cloud_api: [{provider: google, service: login, event_name: 2sv_disable}]
- name: Flattened to CSV
  text: |
    name,actor.email,id.time,ipAddress,login_type
    login_success,ann@corp.example,2025-03-03T09:00:00Z,192.0.2.1,saml
  expect:
    authentication: [{outcome: success, method: saml}]
- name: Cloud Logging
  records:
    - protoPayload:
        authenticationInfo: {principalEmail: ann@corp.example}
        requestMetadata: {callerIp: 192.0.2.1}
        metadata: {activityId: {timeUsec: "1740992400000000"}, event: [{eventName: login_failure}]}
  expect:
    authentication: [{ts: "2025-03-03T09:00:00Z", user: ann@corp.example, src_ip: 192.0.2.1, outcome: failure}]
- name: The Admin console's CSV
  text: |
    Date,Event,User,Login type,IP address
    2025-03-03T10:00:00+01:00,Failed login,ann@corp.example,Google Password,192.0.2.1
    2025-03-03T10:01:00+01:00,Logout,ann@corp.example,,192.0.2.1
  expect:
    authentication: [{ts: "2025-03-03T09:00:00Z", user: ann@corp.example, outcome: failure, method: password}]
