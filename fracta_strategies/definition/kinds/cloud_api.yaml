name: cloud_api
description: One call to a cloud's or a SaaS product's API.
ocsf: API Activity (6003)
ecs: event.action, cloud.*
columns:
  time:
    type: TIMESTAMP
    semantic: event_time
    description: When the call was made.
    ocsf: time
    ecs: '@timestamp'
    aliases: [eventTime, Event time, event_time, '@timestamp']
  provider:
    type: VARCHAR
    semantic: cloud_provider
    description: aws, azure, m365, okta, google and so on.
    ocsf: cloud.provider
    ecs: cloud.provider
  service:
    type: VARCHAR
    semantic: api_service
    description: 'In lower case, with no domain: s3, iam, exchange.'
    ocsf: api.service.name
    ecs: event.provider
  event_name:
    type: VARCHAR
    semantic: api_action
    description: The call as its vendor names it, with no API version at its end.
    ocsf: api.operation
    ecs: event.action
    aliases: [eventName, Event name, event.action]
  principal:
    type: VARCHAR
    semantic: cloud_principal
    description: The caller's ARN or, where there is none, the best name that tells callers apart.
    ocsf: actor.user.uid
    ecs: user.id
    aliases: [userIdentity.arn, aws.cloudtrail.user_identity.arn, userIdentity.userName, userIdentity.invokedBy, userIdentity.principalId,
      userIdentity.accountId, User name, user.name, Username]
  identity_type:
    type: VARCHAR
    semantic: principal_type
    description: Root, IAMUser, AssumedRole and so on, as the vendor has it.
    ocsf: actor.user.type
    aliases: [userIdentity.type, aws.cloudtrail.user_identity.type]
  account_id:
    type: VARCHAR
    semantic: cloud_account
    description: The account or tenant that received the call.
    ocsf: cloud.account.uid
    ecs: cloud.account.id
  region:
    type: VARCHAR
    semantic: cloud_region
    description: Where it was received.
    ocsf: cloud.region
    ecs: cloud.region
  src_ip:
    type: VARCHAR
    semantic: source_ip
    description: 'Where it came from: an address, or a service''s name.'
    ocsf: src_endpoint.ip
    ecs: source.ip
    canonical: address(src_ip)
    aliases: [sourceIPAddress, Source IP address, source.address, source.ip]
  user_agent:
    type: VARCHAR
    semantic: user_agent
    description: The client's own description.
    ocsf: http_request.user_agent
    ecs: user_agent.original
  outcome:
    type: VARCHAR
    semantic: api_outcome
    description: '`denied`: refused for lack of rights. Derived from `error_code` and `login_result` unless the log
      type gives it.'
    ocsf: status_id
    ecs: event.outcome
    values: [success, denied, failure]
    follows: error_code
    canonical: >-
      CASE WHEN outcome IN ('success', 'denied', 'failure') THEN outcome
      WHEN regexp_matches(error_code, '(?i)access_?denied|unauthori[sz]ed|not_?authori[sz]ed|authori[sz]ation_?(error|failed)|forbidden|permission_?denied')
      THEN 'denied'
      WHEN lower(present(error_code)) <> 'success' OR lower(login_result) = 'failure' OR lower(outcome) = 'failure'
      THEN 'failure'
      ELSE 'success' END
  error_code:
    type: VARCHAR
    semantic: error_code
    description: NULL when the call succeeded.
    ocsf: api.response.error
    ecs: error.code
    canonical: nullif(present(error_code), 'success')
    aliases: [errorCode, Error code, aws.cloudtrail.error_code, error.code]
  arguments:
    type: JSON
    semantic: api_arguments
    description: The call's arguments, under the API's own names. A list of names and values becomes an object.
    ocsf: api.request.data
  target:
    type: VARCHAR
    semantic: resource_name
    description: The trail, bucket, user or other resource that the call names.
    ocsf: resources.name
    aliases: [requestParameters.name, requestParameters.eventDataStore, aws.cloudtrail.flattened.request_parameters.name]
  secret_id:
    type: VARCHAR
    semantic: secret_id
    description: The secret that the call names.
    ocsf: resources.uid
    aliases: [requestParameters.secretId, aws.cloudtrail.flattened.request_parameters.secretId]
  read_only:
    type: BOOLEAN
    lenient: true
    semantic: api_read_only
    description: Whether the call changes nothing.
    ocsf: activity_id
  login_result:
    type: VARCHAR
    semantic: login_outcome
    description: Success or Failure, for a console login.
    ocsf: status
    ecs: event.outcome
    aliases: [responseElements.ConsoleLogin, aws.cloudtrail.flattened.response_elements.ConsoleLogin]
  mfa_used:
    type: VARCHAR
    semantic: mfa_used
    description: Yes or No, for a console login.
    ocsf: is_mfa
    canonical: CASE WHEN lower(mfa_used) IN ('yes', 'true') THEN 'Yes' WHEN lower(mfa_used) IN ('no', 'false') THEN
      'No' END
    aliases: [additionalEventData.MFAUsed, aws.cloudtrail.console_login.additional_eventdata.mfa_used]
  event_kind:
    type: VARCHAR
    semantic: event_kind
    description: 'The log''s own name for this kind of record: its log type''s `code`.'
    ocsf: metadata.event_code
    ecs: event.code
  log_type:
    type: VARCHAR
    semantic: log_type
    description: The log type that read the record. NULL if none did.
    ocsf: metadata.log_name
    ecs: event.dataset
