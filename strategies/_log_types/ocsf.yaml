name: ocsf
description: Records in the Open Cybersecurity Schema Framework 1.x, such as Amazon Security Lake's.
references:
  - https://github.com/ocsf/ocsf-schema/blob/main/events/iam/authentication.json
  - https://github.com/ocsf/ocsf-schema/blob/main/events/network/network_activity.json
  - https://github.com/ocsf/ocsf-schema/blob/main/events/network/dns_activity.json
  - https://github.com/ocsf/ocsf-schema/blob/main/objects/network_connection_info.json
  - https://github.com/ocsf/ocsf-schema/blob/main/objects/http_request.json
priority: 20
signature:
  - class_uid
  - [type_uid, time]
  - [class_name, src_endpoint.ip]
  - [class_name, activity_name]
match: class_id IS NOT NULL
no_value: ["-"]
fields:
  logged_at: [time, time_dt, export_time]
  began: [start_time, start_time_dt, time, time_dt, export_time]
  machine: [device.hostname, device.name]
  program: [actor.process.file.path, actor.process.path, actor.process.name]
let:
  class_id: >-
    coalesce(class_uid, capture(type_uid, '^(\d{4,})\d\d$'), CASE class_name
      WHEN 'Process Activity' THEN '1007' WHEN 'Authentication' THEN '3002' WHEN 'Network Activity' THEN '4001'
      WHEN 'HTTP Activity' THEN '4002' WHEN 'DNS Activity' THEN '4003' WHEN 'API Activity' THEN '6003'
      ELSE class_name END)
  activity: >-
    coalesce(activity_id, CAST(TRY_CAST(type_uid AS BIGINT) % 100 AS VARCHAR), CASE
      WHEN activity_name IN ('Logon', 'Launch', 'Open', 'Query') THEN '1'
      WHEN activity_name IN ('Logoff', 'Terminate', 'Close', 'Response') THEN '2' END)
  succeeded: coalesce(status_id = '1', lower(status) = 'success')
  failed: coalesce(status_id = '2', lower(status) = 'failure')
  rejected: >-
    action_id = '2' OR disposition_id IN ('2', '6') OR lower(action) = 'denied' OR lower(disposition) IN ('blocked', 'dropped')
    OR activity = '5'
  # Security Lake keeps a flow log's record for each direction.
  is_one_way: metadata.product.name = 'Amazon VPC'
  is_reply: >-
    coalesce(is_one_way AND rejected IS NOT true AND is_flow_reply(
      src_endpoint.ip, src_endpoint.port, dst_endpoint.ip, dst_endpoint.port, connection_info.tcp_flags), false)
  client: if(is_reply, dst_endpoint.ip, src_endpoint.ip)
  client_port: if(is_reply, dst_endpoint.port, src_endpoint.port)
  server: if(is_reply, src_endpoint.ip, dst_endpoint.ip)
  server_port: if(is_reply, src_endpoint.port, dst_endpoint.port)
  is_answer: src_endpoint.port = '53' AND dst_endpoint.port <> '53'
  asker: if(is_answer, dst_endpoint.ip, src_endpoint.ip)
code: coalesce(metadata.event_code, type_uid, class_id)
identity: [metadata.uid, class_id, logged_at]
events:
  authentication:
    # Not a logoff (2), nor a service ticket (4, 5) within a login.
    when: class_id = '3002' AND coalesce(activity, '1') NOT IN ('2', '4', '5')
    columns:
      ts: logged_at
      src_ip: src_endpoint.ip
      src_host: coalesce(src_endpoint.hostname, src_endpoint.name)
      user: nullif(coalesce("user.name", "user.email_addr", actor.user.name, "user.uid"), 'HIDDEN_DUE_TO_SECURITY_REASONS')
      user_domain: lower("user.domain")
      outcome: >-
        CASE WHEN succeeded THEN 'success' WHEN failed THEN 'failure'
        WHEN coalesce(status_id, status) IS NOT NULL THEN 'unknown' END
      outcome_code: coalesce(status_code, status, status_id)
      reason: >-
        CASE status_detail WHEN 'INVALID_CREDENTIALS' THEN 'bad_password' WHEN 'USER_DOES_NOT_EXIST' THEN 'unknown_user'
        WHEN 'ACCOUNT_LOCKED_OUT' THEN 'locked' WHEN 'ACCOUNT_DISABLED' THEN 'disabled'
        WHEN 'PASSWORD_EXPIRED' THEN 'expired' END
      method: lower(auth_protocol)
      logon_type: >-
        CASE WHEN logon_type_id IN ('2', '7', '11', '13') THEN 'interactive' WHEN logon_type_id IN ('10', '12') THEN 'remote'
        WHEN logon_type_id IN ('3', '8') THEN 'network' WHEN logon_type_id IN ('1', '4', '5') THEN 'system' END
      mfa_used: is_mfa
      attempts: count
      sequence: metadata.sequence
      hostname: coalesce(dst_endpoint.hostname, machine)
      application: coalesce(service.name, dst_endpoint.svc_name)
      user_agent: http_request.user_agent
      # Before version 1.2, a place was a list: longitude, then latitude.
      latitude: coalesce(src_endpoint.location.lat, "src_endpoint.location.coordinates.1")
      longitude: coalesce(src_endpoint.location.long, "src_endpoint.location.coordinates.0")
      city: src_endpoint.location.city
      country: src_endpoint.location.country
  network_connection:
    # Not a port that began to listen (7), nor a flow log's interval with no data.
    when: class_id = '4001' AND activity IS DISTINCT FROM '7' AND coalesce(status_code, '') NOT IN ('NODATA', 'SKIPDATA')
    columns:
      ts: began
      src_ip: client
      src_port: client_port
      dst_ip: server
      dst_port: server_port
      dst_name: coalesce(tls.sni, url.hostname, dst_endpoint.hostname)
      protocol: coalesce(nullif(connection_info.protocol_num, '-1'), connection_info.protocol_name)
      bytes_out: coalesce(traffic.bytes_out, CASE WHEN is_one_way AND NOT is_reply THEN traffic.bytes END)
      bytes_in: coalesce(traffic.bytes_in, CASE WHEN is_reply THEN traffic.bytes END)
      duration_s: TRY_CAST(duration AS DOUBLE) / 1000
      outcome: >-
        CASE WHEN rejected THEN 'rejected' WHEN is_reply THEN 'established' WHEN is_one_way THEN NULL
        WHEN activity = '4' THEN 'unanswered' WHEN activity IN ('1', '2') THEN 'established' END
      hostname: machine
      image: program
    # A connection may be logged when it opens, and again when it closes.
    combine:
      key: [client, client_port, server, server_port, rejected IS true]
      rank: CASE WHEN is_reply THEN 3 WHEN is_one_way OR activity = '1' THEN 1 ELSE 2 END
      fill: [bytes_out, bytes_in, duration_s, outcome]
    notes:
      - when: is_reply
        assumed: A flow record does not always say who called, so its flags or ports decided which records are replies.
  dns:
    when: class_id = '4003'
    columns:
      ts: coalesce(query_time, logged_at)
      src_ip: asker
      src_host: CASE WHEN is_answer IS NOT true THEN coalesce(src_endpoint.hostname, src_endpoint.instance_uid) END
      dst_ip: if(is_answer, src_endpoint.ip, dst_endpoint.ip)
      query_name: query.hostname
      qtype: query.type
      rcode: >-
        CASE WHEN rcode_id IN ('0', '1', '2', '3', '4', '5') THEN rcode_id
        WHEN rcode = 'ServError' THEN 'SERVFAIL' WHEN rcode = 'FormError' THEN 'FORMERR' ELSE rcode END
      answers: nullif(answers, '[]')
      image: program
    combine:
      key: [asker, "coalesce(if(is_answer, dst_endpoint.port, src_endpoint.port), query.packet_uid)", query.hostname]
      rank: if(activity = '1', 2, 1)
      fill: [qtype]
  process_start:
    when: class_id = '1007' AND coalesce(activity, '1') = '1'
    columns:
      ts: coalesce(process.created_time, logged_at)
      hostname: machine
      image: coalesce(process.file.path, process.path, process.name, process.file.name)
      pid: process.pid
      process_guid: process.uid
      command_line: process.cmd_line
      user: coalesce(process.user.name, actor.user.name)
      user_domain: lower(if(process.user.name IS NULL, actor.user.domain, process.user.domain))
      # The actor is the process that launched it.
      parent_image: coalesce(process.parent_process.file.path, process.parent_process.name, program)
      parent_pid: coalesce(process.parent_process.pid, actor.process.pid)
      parent_process_guid: coalesce(process.parent_process.uid, actor.process.uid)
      parent_command_line: coalesce(process.parent_process.cmd_line, actor.process.cmd_line)
      sha256: capture(process.file.hashes, '\b([0-9a-fA-F]{64})\b')
  cloud_api:
    # Security Lake files some calls under Account Change and Authentication.
    when: class_id = '6003' OR api.operation IS NOT NULL
    columns:
      time: logged_at
      provider: lower(cloud.provider)
      service: lower(replace(api.service.name, '.amazonaws.com', ''))
      event_name: regexp_replace(api.operation, '20\d\d_?\d\d_?\d\d(v\d+)?$', '')
      principal: coalesce(actor.user.uid, actor.user.name, actor.user.email_addr, actor.invoked_by, actor.app_name)
      identity_type: actor.user.type
      account_id: coalesce(cloud.account.uid, actor.user.account.uid)
      region: cloud.region
      src_ip: coalesce(src_endpoint.ip, src_endpoint.domain)
      user_agent: http_request.user_agent
      outcome: CASE WHEN failed AND api.response.error IS NULL THEN 'failure' END
      error_code: api.response.error
      arguments: CASE WHEN starts_with(api.request.data, '{') AND json_valid(api.request.data) THEN api.request.data END
      target: >-
        coalesce(TRY_CAST(api.request.data AS JSON) ->> '$.name', "resources.0.name", "resources.0.uid")
      secret_id: TRY_CAST(api.request.data AS JSON) ->> '$.secretId'
      read_only: CASE WHEN class_id = '6003' AND activity IN ('1', '2', '3', '4') THEN activity = '2' END
      login_result: CASE WHEN api.operation = 'ConsoleLogin' THEN CASE WHEN succeeded THEN 'Success' WHEN failed THEN 'Failure' END END
      mfa_used: CASE WHEN api.operation = 'ConsoleLogin' THEN is_mfa END
  http:
    when: class_id = '4002'
    columns:
      ts: logged_at
      src_ip: src_endpoint.ip
      forwarded_for: >-
        nullif(coalesce(array_to_string(TRY_CAST(http_request.x_forwarded_for AS JSON) ->> '$[*]', ', '),
          http_request.x_forwarded_for), '')
      dst_ip: dst_endpoint.ip
      dst_port: coalesce(dst_endpoint.port, http_request.url.port)
      method: http_request.http_method
      host: http_request.url.hostname
      path: http_request.url.path
      query: http_request.url.query_string
      status: coalesce(http_response.code, http_status)
      bytes_out: coalesce(http_request.length, traffic.bytes_out)
      bytes_in: coalesce(http_response.length, traffic.bytes_in)
      user: actor.user.name
      user_agent: http_request.user_agent
      referrer: http_request.referrer
