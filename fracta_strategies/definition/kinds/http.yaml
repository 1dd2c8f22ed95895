name: http
description: One HTTP request, with its response.
ocsf: HTTP Activity (4002)
ecs: 'event.category: web'
columns:
  ts:
    type: TIMESTAMP
    semantic: event_time
    description: When it was made.
    ocsf: time
    ecs: '@timestamp'
    aliases: ['@timestamp', timestamp, _time, time]
  src_ip:
    type: VARCHAR
    semantic: source_ip
    description: The client, as the server saw it.
    ocsf: src_endpoint.ip
    ecs: source.ip
    canonical: address(src_ip)
    aliases: [client_ip, source_ip, remote_addr, src]
  forwarded_for:
    type: VARCHAR
    semantic: forwarded_for
    description: The X-Forwarded-For header, which a client can forge.
    ocsf: http_request.x_forwarded_for
    ecs: network.forwarded_ip
  dst_ip:
    type: VARCHAR
    semantic: destination_ip
    description: The server.
    ocsf: dst_endpoint.ip
    ecs: destination.ip
    canonical: address(dst_ip)
    aliases: [dest_ip]
  dst_port:
    type: INTEGER
    semantic: destination_port
    description: The server's port.
    ocsf: dst_endpoint.port
    ecs: destination.port
    aliases: [dest_port]
  method:
    type: VARCHAR
    semantic: http_method
    description: In upper case.
    ocsf: http_request.http_method
    ecs: http.request.method
    canonical: upper(method)
    aliases: [http_method, request_method]
  host:
    type: VARCHAR
    semantic: http_host
    description: The site that was asked for, with no port.
    ocsf: http_request.url.hostname
    ecs: url.domain
    canonical: dns_name(host)
  path:
    type: VARCHAR
    semantic: url_path
    description: 'As it was sent: not decoded.'
    ocsf: http_request.url.path
    ecs: url.path
    aliases: [uri_path]
  query:
    type: VARCHAR
    semantic: url_query
    description: What follows the `?`, not decoded.
    ocsf: http_request.url.query_string
    ecs: url.query
    aliases: [uri_query]
  status:
    type: INTEGER
    semantic: http_status
    description: The response's code.
    ocsf: http_response.code
    ecs: http.response.status_code
    aliases: [status_code]
  bytes_out:
    type: BIGINT
    semantic: bytes_sent
    description: Bytes that the client sent.
    ocsf: http_request.length
    ecs: http.request.bytes
  bytes_in:
    type: BIGINT
    semantic: bytes_received
    description: Bytes that it was sent.
    ocsf: http_response.length
    ecs: http.response.bytes
  user:
    type: VARCHAR
    semantic: user_name
    description: The account that the request named.
    ocsf: actor.user.name
    ecs: user.name
    canonical: present("user")
    aliases: [username]
  user_agent:
    type: VARCHAR
    semantic: user_agent
    description: The client's own description.
    ocsf: http_request.user_agent
    ecs: user_agent.original
    aliases: [http_user_agent]
  referrer:
    type: VARCHAR
    semantic: http_referrer
    description: The page that led to it.
    ocsf: http_request.referrer
    ecs: http.request.referrer
    aliases: [referer]
  event_kind:
    type: VARCHAR
    semantic: event_kind
    description: 'The log''s own name for this kind of record: its log type''s `code`.'
    ocsf: metadata.event_code
    ecs: event.code
  log_type:
    type: VARCHAR
    semantic: log_type
    description: The log type that read the record. NULL if none did.
    ocsf: metadata.log_name
    ecs: event.dataset
notes:
- when: contains(src_ip, ',')
  warning: src_ip is the first hop of a chain of proxies, which a client can forge.
