name: authentication
description: One attempt to log in to an account.
ocsf: Authentication (3002)
ecs: 'event.category: authentication'
columns:
  ts:
    type: TIMESTAMP
    semantic: event_time
    description: When it was tried.
    ocsf: time
    ecs: '@timestamp'
    aliases: ['@timestamp', createdDateTime, eventTime, TimeCreated, TimeGenerated, CreationTime, Date (UTC), published,
      timestamp, _time, time]
  src_ip:
    type: VARCHAR
    semantic: source_ip
    description: Where the attempt came from.
    ocsf: src_endpoint.ip
    ecs: source.ip
    canonical: address(src_ip)
    aliases: [source.ip, id.orig_h, id_orig_h, IpAddress, IP address, sourceIPAddress, client.ipAddress, ClientIP,
      src_endpoint.ip, source_ip, client_ip, ip_address, source.address, rhost, src, ip, ipAddress]
  src_host:
    type: VARCHAR
    semantic: source_host
    description: The name of the machine that it came from, such as a Windows workstation, which the client chooses.
      Never the machine that logged it, unless the logon was local.
    ocsf: src_endpoint.hostname
    ecs: source.domain
    canonical: present(src_host)
    aliases: [workstation, src_hostname]
  user:
    type: VARCHAR
    semantic: user_name
    description: The account that was tried, never a display name. A Windows account has no domain. Lower case only
      where its system ignores case.
    ocsf: user.name
    ecs: user.name
    canonical: present("user")
    aliases: [user.name, TargetUserName, userPrincipalName, actor.alternateId, userIdentity.userName, username, user_name,
      UserId, account, user.email]
  user_domain:
    type: VARCHAR
    semantic: user_domain
    description: A Windows account's domain, in lower case.
    ocsf: user.domain
    ecs: user.domain
  outcome:
    type: VARCHAR
    semantic: login_outcome
    description: '`mfa_stopped`: the password was right, but a second factor was asked for or failed. `blocked`: it
      was right, but a policy or its expiry refused the login. NULL if the record has no outcome at all.'
    ocsf: status_id
    ecs: event.outcome
    values: [success, failure, mfa_stopped, blocked, unknown]
    canonical: >-
      CASE WHEN outcome IN ('success', 'failure', 'mfa_stopped', 'blocked', 'unknown') THEN outcome
      WHEN lower(trim(outcome)) IN ('failure', 'failed', 'fail', 'false', 'f', 'denied', 'deny', 'rejected', 'invalid',
      'invalid user', 'locked', 'failed password', 'login_failure', 'login_failed', 'userloginfailed', 'cowrie.login.failed',
      '4625', '4771', '50034', '50053', '50055', '50056', '50057', '50064', '50126', '500121') THEN 'failure'
      WHEN lower(trim(outcome)) IN ('success', 'successful', 'succeeded', 'accepted', 'true', 't', 'ok', 'allow',
      'allowed', 'accepted password', 'accepted publickey', 'login_success', 'userloggedin', 'cowrie.login.success',
      '4624') THEN 'success'
      WHEN trim(outcome) IN ('50074', '50076') THEN 'mfa_stopped'
      WHEN outcome IS NOT NULL THEN 'unknown' END
    aliases: [event.outcome, outcome.result, auth_success, responseElements.ConsoleLogin, ResultType, status.errorCode,
      system.auth.ssh.event, EventID, EventCode, winlog.event_id, event_id, result, status, action, Operation, success]
  outcome_code:
    type: VARCHAR
    semantic: login_outcome_code
    description: The log's own word or code for the outcome. `failure_values` and `success_values` are compared with
      it, and with `event_kind`.
    ocsf: status_code
    ecs: error.code
    canonical: coalesce(outcome_code, outcome)
    follows: outcome
  reason:
    type: VARCHAR
    semantic: login_failure_reason
    description: Why it did not succeed.
    ocsf: status_detail
    ecs: event.reason
    values: [bad_password, unknown_user, locked, disabled, expired, policy, other]
  method:
    type: VARCHAR
    semantic: login_method
    description: 'In lower case: password, publickey, kerberos, ntlm, saml and so on.'
    ocsf: auth_protocol
  logon_type:
    type: VARCHAR
    semantic: logon_type
    description: '`system`: the machine''s own, as for a service or a scheduled task.'
    ocsf: logon_type
    ecs: winlog.logon.type
    values: [interactive, remote, network, system]
  mfa_used:
    type: BOOLEAN
    lenient: true
    semantic: mfa_used
    description: NULL where the log does not say.
    ocsf: is_mfa
  attempts:
    type: BIGINT
    semantic: event_count
    description: How many attempts the row stands for; one where it is NULL.
    ocsf: count
    aliases: [repeat_count, count]
  session_tries:
    type: BIGINT
    semantic: login_tries
    description: How many passwords one connection tried. They count where it failed.
    aliases: [auth_attempts]
  sequence:
    type: BIGINT
    semantic: event_sequence
    description: The row's place in its log, which orders attempts at the same time.
    ocsf: metadata.sequence
    ecs: event.sequence
    aliases: [line, log.offset, EventRecordID, winlog.record_id]
  hostname:
    type: VARCHAR
    semantic: host_name
    description: The machine that the event happened on, as the log spells it.
    ocsf: device.hostname
    ecs: host.name
    canonical: present(hostname)
  application:
    type: VARCHAR
    semantic: application_name
    description: What was logged in to, such as sshd or an app.
    ocsf: service.name
    ecs: service.name
  user_agent:
    type: VARCHAR
    semantic: user_agent
    description: The client's own description.
    ocsf: http_request.user_agent
    ecs: user_agent.original
  latitude:
    type: DOUBLE
    semantic: source_latitude
    description: In degrees.
    ocsf: src_endpoint.location.lat
    ecs: source.geo.location.lat
    aliases: [source.geo.location.lat, location.geoCoordinates.latitude, LocationDetails.geoCoordinates.latitude,
      client.geographicalContext.geolocation.lat, lat]
  longitude:
    type: DOUBLE
    semantic: source_longitude
    description: In degrees.
    ocsf: src_endpoint.location.long
    ecs: source.geo.location.lon
    aliases: [source.geo.location.lon, location.geoCoordinates.longitude, LocationDetails.geoCoordinates.longitude,
      client.geographicalContext.geolocation.lon, lon]
  city:
    type: VARCHAR
    semantic: source_city
    description: As the log spells it.
    ocsf: src_endpoint.location.city
    ecs: source.geo.city_name
    aliases: [source.geo.city_name, location.city, LocationDetails.city, client.geographicalContext.city]
  country:
    type: VARCHAR
    semantic: source_country
    description: As the log spells it.
    ocsf: src_endpoint.location.country
    ecs: source.geo.country_iso_code
    aliases: [source.geo.country_iso_code, location.countryOrRegion, LocationDetails.countryOrRegion, client.geographicalContext.country]
  event_kind:
    type: VARCHAR
    semantic: event_kind
    description: 'The log''s own name for this kind of record: its log type''s `code`.'
    ocsf: metadata.event_code
    ecs: event.code
    aliases: [event.code, winlog.event_id, eventType, event.category]
  log_type:
    type: VARCHAR
    semantic: log_type
    description: The log type that read the record. NULL if none did.
    ocsf: metadata.log_name
    ecs: event.dataset
generic:
  when: >-
    log_type IS NOT NULL OR event_kind IS NULL
    OR NOT regexp_full_match(event_kind, '[1-9]\d{3}|policy\..*|\w+(\.\w+){2,}|\[.*\]')
    OR regexp_matches(lower(event_kind), '^(4624|4625|4768|4771|4776)$|session\.start|auth|log_?[io]n|sign_?in')
if_any:
- row: log_type IS NULL AND regexp_full_match(outcome_code, '\d{5,6}')
  set:
    outcome: if(outcome = 'unknown' AND outcome_code = '0', 'success', outcome)
notes:
- when: contains(src_ip, ',')
  warning: src_ip is the first hop of a chain of proxies, which a client can forge.
