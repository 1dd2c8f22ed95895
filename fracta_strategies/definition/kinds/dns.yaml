name: dns
description: One lookup, with its answer if the log has it.
ocsf: DNS Activity (4003)
ecs: dns.*
columns:
  ts:
    type: TIMESTAMP
    semantic: event_time
    description: When the name was looked up.
    ocsf: time
    ecs: '@timestamp'
    aliases: [UtcTime, query_timestamp, '@timestamp', timestamp, _time, time]
  src_ip:
    type: VARCHAR
    semantic: source_ip
    description: The host that asked, also where the record is of the answer.
    ocsf: src_endpoint.ip
    ecs: source.ip
    canonical: address(src_ip)
    aliases: [id.orig_h, id_orig_h, source.ip, client.ip, srcaddr, client_ip, src]
  src_host:
    type: VARCHAR
    semantic: source_host
    description: The name of the host that asked. Never the resolver or the sensor.
    ocsf: src_endpoint.hostname
    ecs: host.name
    canonical: present(src_host)
  dst_ip:
    type: VARCHAR
    semantic: destination_ip
    description: The resolver.
    ocsf: dst_endpoint.ip
    ecs: destination.ip
    canonical: address(dst_ip)
  query_name:
    type: VARCHAR
    semantic: dns_query
    description: In lower case, with no final dot.
    ocsf: query.hostname
    ecs: dns.question.name
    canonical: dns_name(query_name)
    aliases: [dns.question.name, query, QueryName, dns.rrname, dns.queries.0.rrname, qname]
  qtype:
    type: VARCHAR
    semantic: dns_query_type
    description: A, AAAA, TXT and so on.
    ocsf: query.type
    ecs: dns.question.type
    canonical: dns_type(qtype)
    aliases: [qtype_name, dns.question.type, query_type, dns.rrtype, dns.queries.0.rrtype, record_type]
  rcode:
    type: VARCHAR
    semantic: dns_response_code
    description: NOERROR, NXDOMAIN, SERVFAIL and so on. NULL with no answer.
    ocsf: rcode
    ecs: dns.response_code
    canonical: dns_rcode(rcode)
    aliases: [rcode_name, dns.response_code, dns.rcode, QueryStatus, reply_code]
  answers:
    type: VARCHAR
    semantic: dns_answers
    description: 'The answer as the log writes it: any text in which its addresses appear.'
    ocsf: answers
    ecs: dns.answers
    aliases: [dns.resolved_ip, dns.answers, dns.rdata, QueryResults, answer]
  answer_ips:
    type: VARCHAR[]
    semantic: dns_answer_ips
    description: The addresses in `answers`. A log type need not map it.
    ocsf: answers.rdata
    ecs: dns.resolved_ip
    canonical: coalesce(answer_ips, addresses_in(answers))
    follows: answers
  image:
    type: VARCHAR
    semantic: process_image
    description: The program that asked.
    ocsf: actor.process.file.path
    ecs: process.executable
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
