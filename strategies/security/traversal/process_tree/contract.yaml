name: process-tree
version: 1.1.0
description: >-
  Finds processes by image or command line, and shows what started each one and what it went on to start.
  Choose them with `match`. For the rows behind a finding, query the table's `process_start` events by `hostname` and `pid`.
tags: [traversal, endpoint, execution, parent, spawned, sysmon]

params:
  match: {type: str, default: lsass, description: "Text to find in the image or the command line, in any letter case."}
  limit: {type: int, default: 20, min: 1, description: The longest that the list may be.}

requires:
  tables:
    processes:
      description: Process starts.
      events: process_start
      columns:
        image: {}
        pid: {}
        process_guid: {optional: true}
        parent_process_guid: {optional: true}
        parent_pid: {optional: true}
        parent_image: {optional: true}
        command_line: {optional: true}
        ts: {optional: true}
        hostname: {optional: true}
        user: {optional: true}
        event_kind: {optional: true}
        event_code: {optional: true}
