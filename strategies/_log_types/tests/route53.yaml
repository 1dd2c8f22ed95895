- name: A lookup with its answers, and one that failed
  records:
    - {query_timestamp: "2025-03-03T09:00:00Z", query_name: WWW.Example.com., query_type: A, rcode: NOERROR,
       srcaddr: 10.0.0.7, srcport: "4000", srcids: {instance: i-1},
       answers: [{Rdata: cdn.example., Type: CNAME, Class: IN}, {Rdata: 198.51.100.4, Type: A, Class: IN}]}
    - {query_timestamp: "2025-03-03T09:00:01Z", query_name: gone.example., query_type: A, rcode: NXDOMAIN,
       srcaddr: 10.0.0.7, answers: []}
  expect:
    dns:
      - {src_ip: 10.0.0.7, src_host: i-1, query_name: www.example.com, qtype: A, answer_ips: [198.51.100.4]}
      - {rcode: NXDOMAIN, answers: null}
    network_connection: []
- name: From Athena
  text: |
    query_timestamp,query_name,answers,srcaddr,srcids
    2025-03-03T09:00:00Z,a.example.,"[{rdata=198.51.100.4, type=A, class=IN}]",10.0.0.7,"{instance=i-1, resolver_endpoint=null}"
  expect:
    dns: [{src_host: i-1, answer_ips: [198.51.100.4]}]
