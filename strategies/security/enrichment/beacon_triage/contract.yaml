name: beacon-triage
version: 1.1.0
description: >-
  Hunts for beacons, names their destinations from DNS, adds what is known of them, and says which to open first.
  For the rows behind a finding, query `conn`'s `network_connection` events by `src_ip` and `dst_ip`.
tags: [enrichment, network, command-and-control, c2, graph]

params:
  min_connections: {type: int, default: 50, min: 3, description: Connections that a pair needs before it is scored.}
  tool: {type: str, description: "A tool to ask about each public destination, as server.tool."}
  argument: {type: str, default: indicator, description: The name of the tool's argument that takes an address or a name.}
  limit: {type: int, default: 20, min: 1, max: 50, description: How many pairs are shown and looked up.}

requires:
  graph: true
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
    dns:
      description: DNS lookups with their answers.
      events: dns
      optional: true
      columns:
        ts: {}
        query_name: {}
        answers: {}
        answer_ips: {optional: true}
        src_ip: {optional: true}
