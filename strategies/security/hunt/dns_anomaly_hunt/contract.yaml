name: dns-anomaly-hunt
version: 1.1.0
description: >-
  Looks through DNS lookups for tunnels, generated domains and names that no person would choose.
  For the rows behind a finding, query the table's `dns` events by `query_name`, `src_ip` or `src_host`.
tags: [hunt, dns, command-and-control, c2, T1071.004, T1568.002, tunneling, dga, exfiltration]

params:
  min_subdomains: {type: int, default: 50, min: 1, description: Different names under one domain that may be a tunnel.}
  min_failed_domains: {type: int, default: 10, min: 1, description: Different non-existent domains that put a client on the list.}
  ignore_domains: {type: list, description: "Domains to leave out, with all the names under them."}
  limit: {type: int, default: 20, min: 1, description: The longest that any list may be.}

requires:
  tables:
    dns:
      description: DNS lookups.
      events: dns
      columns:
        query_name: {}
        src_ip: {optional: true}
        src_host: {optional: true}
        qtype: {optional: true}
        rcode: {optional: true}
