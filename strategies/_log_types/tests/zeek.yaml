- name: A connection, once, without the records of its protocol
  records:
    - &conn {_path: conn, ts: 1741000000.5, uid: C1, id.orig_h: 10.0.0.7, id.orig_p: 50000, id.resp_h: 203.0.113.5,
        id.resp_p: 443, proto: tcp, duration: 1.5, orig_bytes: 100, resp_bytes: 900, conn_state: SF, history: ShADadFf,
        local_orig: true, local_resp: false}
    - {_path: ssl, ts: 1741000000.6, uid: C1, id.orig_h: 10.0.0.7, id.resp_h: 203.0.113.5, id.resp_p: 443}
    - *conn
    - {_path: conn, ts: 1741000900, uid: C2, id.orig_h: 10.0.0.7, id.resp_h: 203.0.113.5, id.resp_p: 443, proto: tcp,
       conn_state: OTH, history: Da}
  expect:
    network_connection:
      - {ts: "2025-03-03T11:06:40.5Z", src_ip: 10.0.0.7, src_port: 50000, dst_ip: 203.0.113.5, dst_port: 443,
         bytes_out: 100, bytes_in: 900, duration_s: 1.5, direction: outbound, outcome: established, continued: false}
      - {outcome: null, continued: true}
  receipt:
    network_connection: {other_events: 1, duplicates: 1}

- name: JSON that does not name its logs
  records:
    - {ts: 12.5, uid: C1, id_orig_h: 10.0.0.7, id_resp_h: 10.0.0.53, id_resp_p: 53, proto: udp, conn_state: S0}
    - {ts: 12.5, uid: C1, id_orig_h: 10.0.0.7, id_resp_h: 10.0.0.53, id_resp_p: 53, trans_id: 7, query: A.example,
       qtype_name: A, rcode_name: NOERROR, answers: [b.example, 198.51.100.4]}
    - {ts: 1741000001, uid: C2, id_orig_h: 10.0.0.7, id_resp_h: 198.51.100.4, id_resp_p: 8080, trans_depth: 1,
       method: GET, host: "a.example:8080", uri: "/x?y=1", status_code: 200, user_agent: curl/8}
    - {ts: 1741000002, uid: C3, id_orig_h: 10.0.0.7, id_resp_h: 10.0.0.4, id_resp_p: 135, operation: ept_map}
    - {ts: 1741000003, certificate.serial: "03"}
    - {ts: 1741000004, peer: zeek, percent_lost: 0.5}
  expect:
    network_connection: [{ts: "1970-01-01T00:00:12.5Z", dst_port: 53, outcome: unanswered}]
    dns: [{src_ip: 10.0.0.7, query_name: a.example, qtype: A, rcode: NOERROR, answer_ips: [198.51.100.4]}]
    http: [{method: GET, host: a.example, path: /x, query: y=1, status: 200, user_agent: curl/8}]
  receipt:
    network_connection: {other_events: 5}

- name: A TLS log alone stands for its connections
  text: "#separator \\x09\n#path\tssl\n#fields\tts\tuid\tid.orig_h\tid.resp_h\tid.resp_p\tserver_name\n\
    1741000000.000000\tC1\t10.0.0.7\t203.0.113.5\t443\ta.example\n"
  expect:
    network_connection: [{dst_name: a.example, event_kind: ssl}]

- name: Logins over SSH, Kerberos and NTLM
  records:
    - {ts: 1741000000, uid: C1, id.orig_h: 192.0.2.9, auth_success: false, auth_attempts: 3, client: SSH-2.0-Go}
    - {ts: 1741000001, uid: C2, id.orig_h: 192.0.2.9, auth_attempts: 0, client: SSH-2.0-Go}
    - {ts: 1741000002, uid: C3, id.orig_h: 10.0.0.7, request_type: AS, client: Dana/CORP.EXAMPLE, success: false,
       error_msg: KDC_ERR_PREAUTH_REQUIRED}
    - {ts: 1741000003, uid: C4, id.orig_h: 10.0.0.7, request_type: AS, client: Dana/CORP.EXAMPLE, success: false,
       error_msg: KDC_ERR_PREAUTH_FAILED}
    - {ts: 1741000004, uid: C5, id.orig_h: 10.0.0.7, request_type: TGS, client: Dana/CORP.EXAMPLE, success: true}
    - {ts: 1741000005, uid: C6, id.orig_h: 10.0.0.7, username: Dana, hostname: WS1, domainname: CORP, success: true}
  expect:
    authentication:
      - {src_ip: 192.0.2.9, outcome: failure, session_tries: 3, application: ssh}
      - {user: dana, user_domain: corp.example, outcome: failure, reason: bad_password, method: kerberos}
      - {user: dana, user_domain: corp, src_host: WS1, outcome: success, method: ntlm}
