- name: Each attempt counts once, and only logins count
  records:
    - &wrong {published: "2025-03-03T09:00:00Z", eventType: user.session.start, actor: {alternateId: Ann@corp.example},
       client: {ipAddress: 203.0.113.9}, outcome: {result: FAILURE, reason: INVALID_CREDENTIALS}, transaction: {id: t1}}
    - {<<: *wrong, eventType: user.authentication.auth_via_AD_agent}
    - {<<: *wrong, eventType: user.authentication.auth_via_mfa, transaction: {id: t2},
       debugContext: {debugData: {factor: PASSWORD_AS_FACTOR}}}
    - {<<: *wrong, eventType: user.authentication.auth_via_mfa, transaction: {id: t3},
       debugContext: {debugData: {factor: OKTA_VERIFY_PUSH}}}
    - {<<: *wrong, eventType: policy.evaluate_sign_on, outcome: {result: ALLOW}, transaction: {id: t4}}
    - {<<: *wrong, outcome: {result: SUCCESS}, transaction: {id: t4}}
    - {<<: *wrong, eventType: user.authentication.sso, outcome: {result: SUCCESS}, transaction: {id: t5}}
  expect:
    authentication:
      - {user: ann@corp.example, src_ip: 203.0.113.9, outcome: failure, reason: bad_password}
      - {outcome: failure, method: password}
      - {outcome: mfa_stopped, reason: null}
      - {outcome: success, outcome_code: SUCCESS}
    cloud_api: [{provider: okta, event_name: policy.evaluate_sign_on, outcome: success}]
  receipt:
    authentication: {other_events: 3}
- name: The admin console's CSV, with no session's start in it
  text: |
    timestamp,event_type,outcome.result,actor.alternate_id,client.ip_address,client.geographical_context.geolocation.lat
    2025-03-03T09:00:00Z,user.authentication.sso,SUCCESS,ann@corp.example,192.0.2.1,59.9
  expect:
    authentication: [{ts: "2025-03-03T09:00:00Z", outcome: success, src_ip: 192.0.2.1, latitude: 59.9}]
