name: indicator-enrich
version: 1.0.0
description: >-
  Sorts out addresses, domains, URLs and hashes, and adds what the graph and a lookup tool know about each.
  For the rows behind a finding, query your logs' events for the `indicator`.
tags: [enrichment, threat-intelligence, graph]

params:
  indicators: {type: list, required: true, description: "Addresses, domains, URLs and hashes, defanged or not."}
  tool: {type: str, description: "A tool to ask about each indicator, as server.tool. Without it, nothing is called."}
  argument: {type: str, default: indicator, description: The name of the tool's argument that takes the indicator.}
  limit: {type: int, default: 20, min: 1, max: 100, description: "How many indicators are looked up, and the longest that any list may be."}

requires:
  graph: true
