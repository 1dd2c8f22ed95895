name: google_workspace
description: >-
  Google Workspace's activity reports, from the Reports API, also flattened to CSV, and its logins from the Admin
  console or Cloud Logging.
references:
  - https://developers.google.com/admin-sdk/reports/v1/appendix/activity/login
  - https://support.google.com/a/answer/4580120
signature:
  - [id.time, actor.email]
  - [id.applicationName, actor.profileId]
  - protoPayload.metadata.activityId
  - [Date, Event, IP address, Login type]
  - [Date, Event, IP address, Challenge type]
match: done_at IS NOT NULL AND (event_name IS NOT NULL OR id.applicationName IS NOT NULL)
fields:
  done_at: [id.time, protoPayload.metadata.activityId.timeUsec, Date]
  record_id: [id.uniqueQualifier, protoPayload.metadata.activityId.uniqQualifier]
  account: [actor.email, protoPayload.authenticationInfo.principalEmail, User]
  caller_address: [ipAddress, protoPayload.requestMetadata.callerIp, IP address]
  listed: [events, protoPayload.metadata.event]
let:
  # An activity may list several events, such as a challenge and then the login. Some shippers write one object.
  entries: >-
    json_extract(coalesce(TRY_CAST(if(starts_with(listed, '['), listed, '[' || listed || ']') AS JSON), '[]'), '$[*]')
  entry: >-
    coalesce(list_filter(entries, lambda item:
      coalesce(item ->> '$.name', item ->> '$.eventName') IN ('login_success', 'login_failure'))[1], entries[1])
  # The Admin console words an event's name for people.
  event_name: >-
    coalesce(entry ->> '$.name', entry ->> '$.eventName', events.name, name, CASE lower(Event)
      WHEN 'successful login' THEN 'login_success' WHEN 'failed login' THEN 'login_failure'
      WHEN 'suspicious login' THEN 'suspicious_login' WHEN 'suspicious login blocked' THEN 'suspicious_login' ELSE Event END)
  given: named_values(coalesce(entry ->> '$.parameters', entry ->> '$.parameter'))
  failure_type: coalesce(given ->> '$.login_failure_type', login_failure_type)
  challenge: coalesce(given ->> '$.login_challenge_method', login_challenge_method)
  # The password is one of the challenges. A wrong one has a login_failure of its own.
  failed_challenge: >-
    event_name IN ('login_challenge', 'login_verification')
    AND regexp_matches(coalesce(given ->> '$.login_challenge_status', login_challenge_status), '(?i)failed|incorrect')
    AND NOT regexp_full_match(coalesce(challenge, ''), '(\W*password)+\W*')
  was_blocked: event_name IN ('suspicious_login', 'suspicious_login_less_secure_app', 'suspicious_programmatic_login')
  is_login: event_name IN ('login_success', 'login_failure') OR failed_challenge OR was_blocked
code: event_name
identity: [record_id, done_at, event_name, "coalesce(account, '')"]
events:
  authentication:
    when: is_login
    columns:
      ts: done_at
      src_ip: caller_address
      user: lower(coalesce(given ->> '$.affected_email_address', affected_email_address, account))
      outcome: >-
        CASE WHEN event_name = 'login_success' THEN 'success' WHEN event_name = 'login_failure' THEN 'failure'
        WHEN was_blocked THEN 'blocked' ELSE 'mfa_stopped' END
      outcome_code: event_name
      reason: >-
        CASE WHEN was_blocked THEN 'policy' WHEN failure_type = 'login_failure_invalid_password' THEN 'bad_password'
        WHEN failure_type = 'login_failure_account_disabled' THEN 'disabled'
        WHEN failure_type IS NOT NULL THEN 'other' END
      method: regexp_replace(lower(coalesce(given ->> '$.login_type', login_type, "Login type")), '^google.', '')
      application: "'Google Workspace'"
      country: networkInfo.regionCode
  cloud_api:
    when: is_login IS NOT true
    columns:
      time: done_at
      provider: "'google'"
      service: coalesce(id.applicationName, split_part(protoPayload.serviceName, '.', 1))
      event_name: event_name
      principal: lower(coalesce(account, actor.key))
      identity_type: actor.callerType
      account_id: id.customerId
      src_ip: caller_address
      arguments: given
      target: coalesce(given ->> '$.USER_EMAIL', given ->> '$.doc_title')
sigma:
  - logsource: {product: gcp, service: google_workspace.login}
    when: protoPayload.serviceName = 'login.googleapis.com'
