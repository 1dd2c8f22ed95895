name: network_connection
description: One connection or flow, from the side that opened it. A reply is not one.
ocsf: Network Activity (4001)
ecs: 'event.category: network'
columns:
  ts:
    type: TIMESTAMP
    semantic: event_time
    description: When it began.
    ocsf: time
    ecs: event.start
    aliases: [event.start, flow.start, UtcTime, StartTime, start, '@timestamp', timestamp, _time, time]
  src_ip:
    type: VARCHAR
    semantic: source_ip
    description: The host that opened it.
    ocsf: src_endpoint.ip
    ecs: source.ip
    canonical: address(src_ip)
    aliases: [id.orig_h, id_orig_h, source.ip, SourceIp, srcaddr, source_ip, Source IP, Src IP, src]
  src_port:
    type: INTEGER
    lenient: true
    semantic: source_port
    description: The port that it was opened from.
    ocsf: src_endpoint.port
    ecs: source.port
    aliases: [source_port, sport, Source Port, Src Port]
  dst_ip:
    type: VARCHAR
    semantic: destination_ip
    description: The host that it was opened to.
    ocsf: dst_endpoint.ip
    ecs: destination.ip
    canonical: address(dst_ip)
    aliases: [id.resp_h, id_resp_h, destination.ip, dest_ip, DestinationIp, dstaddr, Destination IP, Dst IP, dest,
      dst]
  dst_port:
    type: INTEGER
    semantic: destination_port
    description: The port that it was opened to.
    ocsf: dst_endpoint.port
    ecs: destination.port
    aliases: [id.resp_p, id_resp_p, destination.port, dest_port, DestinationPort, dstport, Destination Port, Dst Port,
      dport]
  dst_name:
    type: VARCHAR
    semantic: destination_name
    description: The name that the client asked for. Never a reverse lookup.
    ocsf: dst_endpoint.hostname
    ecs: destination.domain
    canonical: dns_name(dst_name)
  protocol:
    type: VARCHAR
    semantic: network_protocol
    description: tcp, udp, icmp and so on.
    ocsf: connection_info.protocol_name
    ecs: network.transport
    canonical: protocol_name(protocol)
    aliases: [proto]
  bytes_out:
    type: BIGINT
    semantic: bytes_sent
    description: Bytes that the source sent.
    ocsf: traffic.bytes_out
    ecs: source.bytes
    aliases: [orig_bytes, source.bytes, flow.bytes_toserver, SrcBytes, bytes_sent, bytes]
  bytes_in:
    type: BIGINT
    lenient: true
    semantic: bytes_received
    description: Bytes that it was sent.
    ocsf: traffic.bytes_in
    ecs: destination.bytes
    aliases: [bytes_received]
  duration_s:
    type: DOUBLE
    lenient: true
    semantic: duration_seconds
    description: In seconds.
    ocsf: duration
    ecs: event.duration
  direction:
    type: VARCHAR
    semantic: network_direction
    description: Across the network's edge, as the log says it, or else by which address is private. A host's own
      in and out only settle which end is the source.
    ocsf: connection_info.direction
    ecs: network.direction
    values: [outbound, inbound, internal, external]
    derived: >-
      CASE WHEN lower(direction) IN ('outbound', 'inbound', 'internal', 'external') THEN lower(direction)
      WHEN is_private(src_ip) THEN if(is_private(dst_ip), 'internal', 'outbound')
      WHEN is_private(dst_ip) THEN 'inbound' END
  outcome:
    type: VARCHAR
    semantic: connection_outcome
    description: '`rejected`: by a firewall or by the other end. NULL where the log does not say.'
    ocsf: disposition_id
    ecs: event.outcome
    values: [established, rejected, unanswered]
    canonical: CASE WHEN outcome IN ('established', 'rejected', 'unanswered') THEN outcome END
  continued:
    type: BOOLEAN
    lenient: true
    semantic: connection_continued
    description: True if the record goes on with a connection that began earlier.
    ocsf: activity_id
  hostname:
    type: VARCHAR
    semantic: host_name
    description: The machine that the event happened on, as the log spells it.
    ocsf: device.hostname
    ecs: host.name
    canonical: present(hostname)
  image:
    type: VARCHAR
    semantic: process_image
    description: The program at the end that logged it.
    ocsf: actor.process.file.path
    ecs: process.executable
  event_kind:
    type: VARCHAR
    semantic: event_kind
    description: 'The log''s own name for this kind of record: its log type''s `code`.'
    ocsf: metadata.event_code
    ecs: event.code
    aliases: [event_type]
  log_type:
    type: VARCHAR
    semantic: log_type
    description: The log type that read the record. NULL if none did.
    ocsf: metadata.log_name
    ecs: event.dataset
generic:
  fallback: log_type IS NULL AND event_kind <> 'flow'
notes:
- when: contains(src_ip, ',')
  warning: src_ip is the first hop of a chain of proxies, which a client can forge.
