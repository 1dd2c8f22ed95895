- name: One stream of every class
  records:
    - {class_uid: 3002, activity_id: 1, time: 1740992400000, status_id: 2, status_detail: INVALID_CREDENTIALS,
       user: {name: ann}, src_endpoint: {ip: 203.0.113.9, location: {coordinates: [10.7, 59.9]}}}
    - {class_uid: 3002, activity_id: 2, time: 1740992400000, status_id: 1, user: {name: ann}}
    - {class_uid: 4001, activity_id: 1, time: 1740992400000, src_endpoint: {ip: 10.0.0.7, port: 40000},
       dst_endpoint: {ip: 198.51.100.4, port: 443}, connection_info: {protocol_num: 6}}
    - {class_uid: 4001, activity_id: 2, time: 1740992402000, src_endpoint: {ip: 10.0.0.7, port: 40000},
       dst_endpoint: {ip: 198.51.100.4, port: 443}, traffic: {bytes_out: 500}, duration: 2000}
    - {class_uid: 4003, activity_id: 6, time: 1740992400000, src_endpoint: {ip: 10.0.0.7}, rcode: ServError,
       query: {hostname: a.example., type: A}}
    - {type_uid: 100701, time: 1740992400000, device: {hostname: ws1}, actor: {process: {pid: 4}, user: {name: ann}},
       process: {pid: 7, cmd_line: id -u, file: {path: /usr/bin/id}}}
    - {class_uid: 6003, activity_id: 3, time: 1740992400000, cloud: {provider: AWS}, status: Failure,
       actor: {user: {type: IAMUser, uid: "arn:aws:iam::1:user/eve"}},
       api: {operation: StopLogging, request: {data: '{"name": "main"}'}, response: {error: AccessDenied}}}
    - {class_uid: 4002, time: 1740992400000, http_response: {code: 404},
       http_request: {http_method: GET, url: {path: /a}, x_forwarded_for: [192.0.2.1, 192.0.2.2]}}
  expect:
    authentication: [{ts: "2025-03-03T09:00:00Z", user: ann, outcome: failure, reason: bad_password, latitude: 59.9}]
    network_connection: [{ts: "2025-03-03T09:00:00Z", dst_port: 443, protocol: tcp, bytes_out: 500, duration_s: 2}]
    dns: [{src_ip: 10.0.0.7, query_name: a.example, rcode: SERVFAIL}]
    process_start: [{hostname: ws1, image: /usr/bin/id, pid: "7", parent_pid: "4", user: ann}]
    cloud_api: [{provider: aws, event_name: StopLogging, outcome: denied, target: main, read_only: false}]
    http: [{method: GET, path: /a, status: 404, forwarded_for: "192.0.2.1, 192.0.2.2"}]
- name: Security Lake's flow records, from Athena
  text: |
    class_uid,activity_id,start_time,metadata,src_endpoint,dst_endpoint,traffic
    4001,6,1740992400000,"{product={name=Amazon VPC}}","{port=40000, ip=10.0.0.7}","{port=443, ip=198.51.100.4}",{bytes=500}
    4001,6,1740992400000,"{product={name=Amazon VPC}}","{port=443, ip=198.51.100.4}","{port=40000, ip=10.0.0.7}",{bytes=900}
  expect:
    network_connection: [{src_ip: 10.0.0.7, dst_port: 443, bytes_out: 500, bytes_in: 900}]
