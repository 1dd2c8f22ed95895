# An error that is no denial, a federated login, and a failed login as root.
tables:
  cloudtrail:
    - eventTime: 2025-03-03T09:00:00Z
      eventName: DescribeInstances
      errorCode: ThrottlingException
      userIdentity: {type: IAMUser, arn: "arn:aws:iam::111122223333:user/ci"}
    - eventTime: 2025-03-03T09:01:00Z
      eventName: ConsoleLogin
      userIdentity: {type: AssumedRole, arn: "arn:aws:sts::111122223333:assumed-role/sso/ada"}
      responseElements: {ConsoleLogin: Success}
      additionalEventData: {MFAUsed: "No"}
    - eventTime: 2025-03-03T09:02:00Z
      eventName: ConsoleLogin
      userIdentity: {type: Root, arn: "arn:aws:iam::111122223333:root"}
      responseElements: {ConsoleLogin: Failure}
      additionalEventData: {MFAUsed: "No"}
expect: {verdict: clear, events: 3, denied: [], tampering: [], secret_reads: [], risky_actions: [], risky_access: []}
