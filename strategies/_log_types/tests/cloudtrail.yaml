- name: A call with its arguments, exported twice
  records:
    - &call {eventTime: "2025-03-03T09:00:00Z", eventID: a1, eventSource: lambda.amazonaws.com, awsRegion: eu-west-1,
       eventName: UpdateFunctionCode20150331v2, sourceIPAddress: 203.0.113.9, readOnly: false,
       userIdentity: {type: IAMUser, arn: "arn:aws:iam::111122223333:user/eve", accountId: "111122223333"},
       errorCode: AccessDenied, requestParameters: {functionName: billing}}
    - *call
    - {awsAccountId: "111122223333", digestStartTime: "2025-03-03T09:00:00Z", logFiles: []}
    - {eventTime: "2025-03-03T09:00:00Z", awsRegion: eu-west-1, insightDetails: {eventName: ListBuckets}}
  expect:
    cloud_api:
      - {time: "2025-03-03T09:00:00Z", provider: aws, service: lambda, event_name: UpdateFunctionCode, outcome: denied,
         principal: "arn:aws:iam::111122223333:user/eve", account_id: "111122223333", region: eu-west-1,
         arguments: {functionName: billing}, target: billing, read_only: false}
  receipt:
    cloud_api: {duplicates: 1, other_events: 2}
- name: Callers with no ARN
  records:
    - {eventName: Decrypt, userIdentity: {type: AWSService, invokedBy: s3.amazonaws.com}}
    - {eventName: ListAccounts, userIdentity: {type: IdentityCenterUser, accountId: "1", onBehalfOf: {userId: u-7}}}
    - {eventName: AssumeRole, userIdentity: {type: AWSAccount, principalId: AIDAX, accountId: "2"}}
  expect:
    cloud_api: [{principal: s3.amazonaws.com}, {principal: u-7}, {principal: AIDAX}]
- name: Console and Identity Center logins
  records:
    - {eventName: ConsoleLogin, userIdentity: {type: IAMUser, userName: HIDDEN_DUE_TO_SECURITY_REASONS},
       errorMessage: No username found in supplied account, responseElements: {ConsoleLogin: Failure}}
    - {eventName: ConsoleLogin, userIdentity: {type: Root, arn: "arn:aws:iam::1:root"},
       responseElements: {ConsoleLogin: Success}, additionalEventData: {MFAUsed: "No"}}
    - {eventName: ConsoleLogin, userIdentity: {type: AssumedRole, arn: "arn:aws:sts::1:assumed-role/Admin/ann"},
       responseElements: {ConsoleLogin: Success}}
    - {eventName: CheckMfa, userIdentity: {type: IAMUser, userName: ann}, responseElements: {CheckMfa: Success}}
    - {eventName: CredentialVerification, userIdentity: {type: Unknown, userName: bo},
       additionalEventData: {CredentialType: TOTP}, serviceEventDetails: {CredentialVerification: Failure}}
  expect:
    authentication:
      - {user: null, outcome: failure, reason: unknown_user}
      - {user: root, outcome: success, mfa_used: false}
      - {user: ann, outcome: success}
      - {user: bo, outcome: mfa_stopped}
- name: The console's event history
  text: |
    User name,Event time,Event source,Event name,AWS region,Source IP address,Error code,Event ID,Read-only
    root,2025-03-03T09:00:00Z,cloudtrail.amazonaws.com,StopLogging,eu-west-1,203.0.113.9,,e1,false
  expect:
    cloud_api: [{principal: root, identity_type: Root, event_name: StopLogging, outcome: success}]
- name: lookup-events
  text: |
    {"Events": [{"EventId": "e1", "EventName": "DeleteTrail", "EventTime": 1740992400.0, "Username": "eve", "CloudTrailEvent":
      "{\"eventName\": \"DeleteTrail\", \"eventTime\": \"2025-03-03T09:00:00Z\", \"userIdentity\": {\"type\": \"IAMUser\", \"arn\": \"arn:aws:iam::1:user/eve\"}}"}]}
  expect:
    cloud_api: [{time: "2025-03-03T09:00:00Z", principal: "arn:aws:iam::1:user/eve", event_name: DeleteTrail}]
- name: Elastic's documents
  records:
    - _id: "1"
      _source:
        "@timestamp": "2025-03-03T09:00:00Z"
        event: {action: GetSecretValue, provider: secretsmanager.amazonaws.com, outcome: success}
        source: {address: 203.0.113.9}
        aws:
          cloudtrail:
            user_identity: {type: IAMUser, arn: "arn:aws:iam::1:user/eve"}
            request_parameters: "{secretId=db}"
            flattened: {request_parameters: {secretId: db}}
  expect:
    cloud_api: [{service: secretsmanager, secret_id: db, arguments: {secretId: db}, src_ip: 203.0.113.9}]
- name: Sentinel's table
  text: |
    TimeGenerated [UTC],EventName,EventSource,UserIdentityType,UserIdentityArn,SourceIpAddress,RequestParameters
    "3/14/2025, 9:00:00.000 AM",StopLogging,cloudtrail.amazonaws.com,Root,arn:aws:iam::1:root,203.0.113.9,"{""name"":""main""}"
  expect:
    cloud_api: [{time: "2025-03-14T09:00:00Z", identity_type: Root, target: main}]
