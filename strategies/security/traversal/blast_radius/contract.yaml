name: blast-radius
version: 1.0.0
description: >-
  Walks the graph from a compromised host, account or address to everything that it can reach, critical things first.
  Each `path` names the edges behind a finding; raise `limit` for more, or query the graph.
tags: [traversal, graph, lateral-movement]

params:
  start: {type: str, required: true, description: "The hostname, address, name, arn, value or id of the node to start from."}
  label: {type: str, description: "The start node's label, where several nodes share the name."}
  depth: {type: int, default: 3, min: 1, max: 10, description: How many edges to follow.}
  direction: {type: str, default: out, choices: [out, in, both], description: "What it reaches, what reaches it, or either."}
  edge_types: {type: list, description: "Follow only these types of edge. Without it, all but TAGGED."}
  limit: {type: int, default: 20, min: 1, description: The longest that any list may be.}

requires:
  graph: true
