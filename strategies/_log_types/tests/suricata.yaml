- name: In version 2, an answer is written from the client's side
  records:
    - {timestamp: "2025-03-03T10:00:00.000000+0100", flow_id: 1, event_type: dns, src_ip: 10.0.0.7, src_port: 4000,
       dest_ip: 10.0.0.53, dest_port: 53, dns: {type: query, id: 9, rrname: a.example, rrtype: A}}
    - {timestamp: "2025-03-03T10:00:00.100000+0100", flow_id: 1, event_type: dns, src_ip: 10.0.0.7, src_port: 4000,
       dest_ip: 10.0.0.53, dest_port: 53,
       dns: {version: 2, type: answer, id: 9, rrname: a.example, rcode: NOERROR, grouped: {A: [198.51.100.4]}}}
  expect:
    dns: [{ts: "2025-03-03T09:00:00.1Z", src_ip: 10.0.0.7, qtype: A, rcode: NOERROR, answer_ips: [198.51.100.4]}]
  receipt:
    dns: {other_events: 1}

- name: In version 3, it comes from the resolver, and a request has a code too
  records:
    - {timestamp: "2025-03-03T09:00:00Z", event_type: dns, src_ip: 10.0.0.7, src_port: 4000, dest_ip: 10.0.0.53,
       dest_port: 53, dns: {version: 3, type: request, id: 1, rcode: NOERROR, queries: [{rrname: gone.example, rrtype: A}]}}
    - {timestamp: "2025-03-03T09:00:01Z", event_type: dns, src_ip: 10.0.0.53, src_port: 53, dest_ip: 10.0.0.7,
       dest_port: 4000, dns: {version: 3, type: response, id: 1, rcode: NXDOMAIN, queries: [{rrname: gone.example, rrtype: A}]}}
    - {timestamp: "2025-03-03T09:00:02Z", event_type: dns, src_ip: 10.0.0.7, src_port: 4001, dest_ip: 10.0.0.53,
       dest_port: 53, dns: {version: 3, type: request, id: 2, rcode: NOERROR, queries: [{rrname: lost.example, rrtype: TXT}]}}
  expect:
    dns:
      - {src_ip: 10.0.0.7, dst_ip: 10.0.0.53, query_name: gone.example, rcode: NXDOMAIN}
      - {src_ip: 10.0.0.7, query_name: lost.example, qtype: TXT, rcode: null}

- name: A flow began before it was logged, and its other records are no connections
  records:
    - {timestamp: "2025-03-03T09:00:01Z", flow_id: 2, event_type: http, src_ip: 10.0.0.7, dest_ip: 203.0.113.5,
       dest_port: 80, http: {hostname: a.example, url: "/x?y", http_method: GET, status: 404, length: 5}}
    - {timestamp: "2025-03-03T09:02:00Z", flow_id: 2, event_type: flow, src_ip: 10.0.0.7, dest_ip: 203.0.113.5,
       dest_port: 80, proto: TCP, tcp: {tcp_flags: 1b},
       flow: {start: "2025-03-03T09:00:00Z", bytes_toserver: 300, bytes_toclient: 500, age: 2, state: closed}}
    - {timestamp: "2025-03-03T09:03:00Z", event_type: stats, stats: {uptime: 8}}
  expect:
    network_connection:
      - {ts: "2025-03-03T09:00:00Z", protocol: tcp, bytes_out: 300, bytes_in: 500, outcome: established, continued: false}
    http: [{host: a.example, path: /x, query: "y", status: 404, bytes_in: 5}]

- name: With no flows, a connection's other records count once
  records:
    - {timestamp: "2025-03-03T09:00:00Z", flow_id: 3, event_type: tls, src_ip: 10.0.0.7, dest_ip: 203.0.113.5,
       dest_port: 443, tls: {sni: a.example}}
    - {timestamp: "2025-03-03T09:00:01Z", flow_id: 3, event_type: alert, direction: to_client, src_ip: 203.0.113.5,
       src_port: 443, dest_ip: 10.0.0.7, dest_port: 50000}
  expect:
    network_connection: [{src_ip: 10.0.0.7, dst_port: 443, dst_name: a.example}]
