name: dns-conn-correlate
version: 1.1.0
description: >-
  Gives each connection the name that was looked up for it, and lists those made to a bare address.
  Narrow it with `destinations`. For the rows behind a finding, query `conn`'s `network_connection` events by `dst_ip`.
tags: [correlation, dns, network, command-and-control, c2]

params:
  window_s: {type: int, default: 86400, min: 1, description: For how many seconds an answer explains connections to its address.}
  destinations: {type: list, description: Look only at connections to these addresses.}
  limit: {type: int, default: 20, min: 1, description: The longest that any list may be.}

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
        direction: {optional: true}
        event_kind: {optional: true}
    dns:
      description: DNS lookups with their answers.
      events: dns
      columns:
        ts: {}
        query_name: {}
        answers: {}
        answer_ips: {optional: true}
        src_ip: {optional: true}
