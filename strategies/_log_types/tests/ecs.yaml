- name: A login, but no logout
  records:
    - {"@timestamp": "2024-03-14T09:00:00Z", event: {category: [authentication], type: [start], outcome: failure},
       source: {ip: 203.0.113.7, geo: {location: {lat: 52.5, lon: 13.4}}}, user: {name: Dana}}
    - {"@timestamp": "2024-03-14T09:00:01Z", event: {category: [authentication], type: [end], outcome: success},
       source: {ip: 203.0.113.7}, user: {name: Dana}}
    - {"@timestamp": "2024-03-14T09:00:02Z", event: {category: [file], outcome: success}, user: {name: Dana}}
  expect:
    authentication: [{src_ip: 203.0.113.7, user: Dana, outcome: failure, latitude: 52.5, longitude: 13.4}]

- name: A flow that was reported twice, and a record of its protocol
  records:
    - {"@timestamp": "2024-03-14T09:00:10Z", event.dataset: flow, event.start: "2024-03-14T09:00:00Z", flow.id: f1,
       flow.final: false, event.duration: 10000000000, source.ip: 10.0.0.7, source.bytes: 10,
       destination.ip: 203.0.113.5, destination.port: 443}
    - {"@timestamp": "2024-03-14T09:00:20Z", event.dataset: flow, event.start: "2024-03-14T09:00:00Z", flow.id: f1,
       flow.final: true, event.duration: 15000000000, source.ip: 10.0.0.7, source.bytes: 30,
       destination.ip: 203.0.113.5, destination.port: 443}
    - {"@timestamp": "2024-03-14T09:00:01Z", event.dataset: tls, source.ip: 10.0.0.7, destination.ip: 203.0.113.5}
  expect:
    network_connection: [{ts: "2024-03-14T09:00:00Z", dst_port: 443, bytes_out: 30, duration_s: 15}]

- name: A process, a lookup and a request in one stream
  records:
    - {"@timestamp": "2024-03-14T09:00:00Z", event: {category: [process], type: [start]}, host: {name: web1},
       process: {pid: 7, executable: /usr/bin/id, args: [id, -u], parent: {pid: 1}}, user: {name: root}}
    - {"@timestamp": "2024-03-14T09:00:01Z", event: {category: [process], type: [end]}, process: {pid: 7}}
    - {"@timestamp": "2024-03-14T09:00:02Z", event: {category: [network]}, host: {name: web1}, process: {name: curl},
       dns: {question: {name: a.example, type: A}, response_code: NOERROR, resolved_ip: [198.51.100.4]}}
    - {"@timestamp": "2024-03-14T09:00:03Z", event: {category: [web], outcome: failure}, source: {ip: 192.0.2.1},
       url: {original: "/a?b"}, http: {request: {method: get, referrer: "-"}, response: {status_code: 404}}}
  expect:
    process_start: [{hostname: web1, image: /usr/bin/id, pid: "7", parent_pid: "1", command_line: id -u, user: root}]
    dns: [{src_host: web1, query_name: a.example, rcode: NOERROR, answer_ips: [198.51.100.4], image: curl}]
    http: [{src_ip: 192.0.2.1, method: GET, path: /a, query: b, status: 404, referrer: null}]
    authentication: []

- name: Auditbeat's two records of one login
  records:
    - {event: {module: auditd, category: [authentication], action: authenticated, outcome: failure}, process: {pid: 9}}
    - {event: {module: auditd, category: [authentication], action: logged-in, outcome: failure}, process: {pid: 9}}
  expect:
    authentication: [{outcome: failure, event_kind: authenticated}]

- name: A cloud's audit record is a call, and a failed one is no login
  records:
    - {"@timestamp": "2024-03-14T09:00:00Z", event.dataset: gcp.audit, event.action: storage.buckets.delete,
       event.outcome: failure, service.name: storage.googleapis.com, client.user.email: ann@corp.example, source.ip: 192.0.2.9}
  expect:
    cloud_api: [{provider: google, service: storage, principal: ann@corp.example, outcome: failure}]
    authentication: []
