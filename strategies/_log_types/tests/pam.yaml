- name: Failures and logins, but no session of cron or sudo
  text: |
    2024-03-14T09:00:00Z web1 auth: pam_unix(dovecot:auth): authentication failure; logname= uid=0 euid=0 tty=dovecot ruser=info rhost=192.0.2.9
    2024-03-14T09:00:01Z web1 su[5]: pam_unix(su:auth): authentication failure; logname=dana uid=1000 euid=0 tty=pts/0 ruser=dana rhost=  user=root
    2024-03-14T09:00:02Z web1 su[6]: pam_unix(su:session): session opened for user root(uid=0) by dana(uid=1000)
    2024-03-14T09:00:03Z web1 su[7]: pam_unix(su:session): session opened for user nobody by (uid=0)
    2024-03-14T09:00:04Z web1 CRON[8]: pam_unix(cron:session): session opened for user root by (uid=0)
    2024-03-14T09:00:05Z web1 login[9]: PAM 2 more authentication failures; logname=LOGIN uid=0 euid=0 tty=tty1 ruser= rhost=  user=dana
  expect:
    authentication:
      - {src_ip: 192.0.2.9, src_host: null, user: info, outcome: failure, application: dovecot}
      - {src_ip: null, src_host: web1, user: root, outcome: failure, application: su}
      - {user: root, outcome: success}
      - {user: dana, outcome: failure, attempts: 2}

- name: A directory's answer replaces that of pam_unix
  text: |
    2024-03-14T09:00:00Z web1 login[5]: pam_unix(login:auth): authentication failure; logname= uid=0 euid=0 tty=tty1 ruser= rhost=  user=dana
    2024-03-14T09:00:00Z web1 login[5]: pam_sss(login:auth): authentication success; logname= uid=0 euid=0 tty=tty1 ruser= rhost= user=dana
    2024-03-14T09:00:01Z web1 login[5]: pam_unix(login:session): session opened for user dana by LOGIN(uid=0)
  expect:
    authentication: [{user: dana, outcome: success}]
