name: cloudtrail-triage
version: 1.1.0
description: >-
  A first pass over AWS CloudTrail for denied calls, tampering with logs, secret reads and other ATT&CK techniques.
  For the rows behind a finding, query the table's `cloud_api` events by `principal` and `event_name`.
tags: [detection, aws, cloud, T1562.008, T1555.006]

params:
  limit: {type: int, default: 20, min: 1, description: The longest that any list may be.}

requires:
  tables:
    cloudtrail:
      description: Calls to AWS's APIs.
      events: cloud_api
      columns:
        time: {}
        event_name: {}
        principal: {}
        provider: {optional: true}
        outcome: {optional: true}
        error_code: {optional: true}
        arguments: {optional: true}
        secret_id: {optional: true}
        target: {optional: true}
        src_ip: {optional: true}
        identity_type: {optional: true}
        login_result: {optional: true}
        mfa_used: {optional: true}
