name: beacon-hunt
version: 1.1.0
description: >-
  Ranks pairs of hosts by how much their connections look like an implant calling home on a timer.
  For the rows behind a finding, query the table's `network_connection` events by `src_ip` and `dst_ip`.
tags: [hunt, network, command-and-control, c2, T1071]

params:
  min_connections: {type: int, default: 50, min: 3, description: Connections that a pair needs before it is scored.}
  min_score: {type: float, default: 0, min: 0, max: 1, description: Leave out pairs that score lower.}
  limit: {type: int, default: 20, min: 1, description: The longest that the list may be.}

requires:
  tables:
    conn:
      description: Connections or flows.
      events: network_connection
      columns:
        ts: {}
        src_ip: {}
        dst_ip: {}
        dst_port: {}
        bytes_out: {optional: true}
        src_port: {optional: true}
        protocol: {optional: true}
        direction: {optional: true}
        outcome: {optional: true}
        continued: {optional: true}
        event_kind: {optional: true}
