name: impossible-travel
version: 1.1.0
description: >-
  Finds accounts that logged in from two places too far apart to travel between in the time.
  For the rows behind a finding, query the table's `authentication` events by `user`.
tags: [detection, authentication, initial-access, T1078, sign-in]

params:
  max_speed_kmh: {type: float, default: 900, min: 1, description: The fastest believable speed; the default is an airliner's.}
  min_distance_km: {type: float, default: 500, min: 1, description: Shorter trips are put down to errors in locating addresses.}
  ignore_networks: {type: list, description: "Addresses or CIDR ranges to leave out, such as your VPN's exits."}
  limit: {type: int, default: 20, min: 1, description: The longest that any list may be.}

requires:
  tables:
    logins:
      description: Logins with their places.
      events: authentication
      columns:
        ts: {}
        user: {}
        latitude: {}
        longitude: {}
        src_ip: {optional: true}
        outcome: {optional: true}
        outcome_code: {optional: true}
        city: {optional: true}
        country: {optional: true}
