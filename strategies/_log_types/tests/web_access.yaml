- name: The combined format, with a request that is not HTTP
  text: |
    192.0.2.1 - dana [03/Mar/2025:10:00:01 +0100] "GET /a%20b?x=1 HTTP/1.1" 200 5 "https://a.example/" "curl/8"
    192.0.2.2 - - [03/Mar/2025:09:00:02 +0000] "\x16\x03\x01" 400 - "-" "-"
  expect:
    http:
      - {ts: "2025-03-03T09:00:01Z", src_ip: 192.0.2.1, user: dana, method: GET, path: /a%20b, query: x=1, status: 200,
         bytes_in: 5, referrer: "https://a.example/", user_agent: curl/8}
      - {src_ip: 192.0.2.2, method: null, path: null, status: 400, user_agent: null}

- name: IIS
  text: |
    #Fields: date time s-ip cs-method cs-uri-stem cs-uri-query s-port cs-username c-ip cs(User-Agent) sc-status
    2024-03-14 09:00:00 10.0.0.1 POST /owa/auth.owa - 443 - 203.0.113.7 Mozilla/5.0+(X11) 302
  expect:
    http:
      - {ts: "2024-03-14T09:00:00Z", src_ip: 203.0.113.7, dst_ip: 10.0.0.1, dst_port: 443, method: POST,
         path: /owa/auth.owa, query: null, user_agent: Mozilla/5.0 (X11), status: 302}

- name: nginx's variables as JSON
  records:
    - {time_local: "03/Mar/2025:09:00:01 +0000", remote_addr: 10.0.0.2, request: GET /a HTTP/2.0, status: "404",
       http_host: "a.example:8443", http_x_forwarded_for: 203.0.113.7}
  expect:
    http: [{ts: "2025-03-03T09:00:01Z", method: GET, host: a.example, path: /a, status: 404, forwarded_for: 203.0.113.7}]
