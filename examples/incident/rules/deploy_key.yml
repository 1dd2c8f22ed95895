title: Deploy key used from outside the office
id: 60d2a484-8c36-4856-be0b-dfa9004adf3d
description: The deploy user calls AWS only from the office's range.
author: fracta
tags: [attack.initial-access, attack.t1078.004]
logsource: {product: aws, service: cloudtrail}
detection:
  deploy:
    userIdentity.userName: deploy
  office:
    sourceIPAddress|cidr: 192.0.2.192/26
  condition: deploy and not office
level: high
