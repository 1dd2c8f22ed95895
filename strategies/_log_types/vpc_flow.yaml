name: vpc_flow
description: >-
  AWS VPC flow logs, in any version and field order. Each direction has its own record, so a reply is joined to its
  request.
references:
  - https://github.com/awsdocs/amazon-vpc-user-guide/blob/master/doc_source/flow-logs-records-examples.md
signature:
  - [srcaddr, dstaddr, start]
  - [srcaddr, dstaddr, srcport, action]
  - [pkt-srcaddr, pkt-dstaddr]
  - [log-status, interface-id]
  - [log_status, interface_id]
match: log_state IN ('OK', 'NODATA', 'SKIPDATA') OR sender IS NOT NULL AND receiver IS NOT NULL
no_value: ["-"]
fields:
  # At a NAT or transit gateway, srcaddr or dstaddr is the gateway's own address.
  sender: [pkt-srcaddr, pkt_srcaddr, pktSrcAddr, srcaddr]
  receiver: [pkt-dstaddr, pkt_dstaddr, pktDstAddr, dstaddr]
  began: [start, start_time, starttime, export_time]
  ended: [end, end_time, endtime]
  interface: [interface-id, interface_id, interfaceId]
  log_state: [log-status, log_status, logStatus]
  flags: [tcp-flags, tcp_flags, tcpFlags]
  way: [flow-direction, flow_direction, flowDirection]
let:
  rejected: upper(action) = 'REJECT'
  # What was rejected opened nothing, and scanners like to send from port 53 or 443.
  is_reply: rejected IS NOT true AND is_flow_reply(sender, srcport, receiver, dstport, flags)
  client: if(is_reply, receiver, sender)
  client_port: if(is_reply, dstport, srcport)
  server: if(is_reply, sender, receiver)
  server_port: if(is_reply, srcport, dstport)
  has_syn: TRY_CAST(flags AS INTEGER) & 2 = 2
code: coalesce(nullif(log_state, 'OK'), 'flow')
identity: [interface, sender, srcport, receiver, dstport, protocol, began, ended, bytes, "coalesce(action, '')"]
notes:
  - when: log_state = 'SKIPDATA'
    warning: AWS could not capture some flows (SKIPDATA), so connections are missing.
events:
  network_connection:
    when: coalesce(sender, receiver) IS NOT NULL OR log_state = 'OK'
    columns:
      ts: began
      src_ip: client
      src_port: client_port
      dst_ip: server
      dst_port: server_port
      protocol: protocol
      bytes_out: CASE WHEN NOT is_reply THEN bytes END
      bytes_in: CASE WHEN is_reply THEN bytes END
      duration_s: TRY_CAST(ended AS BIGINT) - TRY_CAST(began AS BIGINT)
      outcome: CASE WHEN rejected THEN 'rejected' WHEN is_reply THEN 'established' END
      continued: CASE WHEN protocol_name(protocol) = 'tcp' AND rejected IS NOT true THEN NOT has_syn END
    # Where both ends log a flow, the sender's record is enough.
    combine:
      key: [client, client_port, server, server_port, "coalesce(protocol, '')", rejected IS true]
      rank: if(is_reply, 3, 1) + if(way = 'ingress', 1, 0)
      fill: [bytes_in, outcome]
    notes:
      - when: is_reply AND has_syn IS NOT true
        assumed: >-
          A flow record with no SYN flag does not say who called, so the ports decided which records are replies.
          bytes_in is that of a connection's first reply.
