- name: A session's reports are one connection, from its start
  text: |
    <189>date=2024-03-14 time=04:02:00 devname="fw" logid="0000000020" type="traffic" subtype="forward" eventtime=1710406920000000000 tz="-0500" srcip=10.0.0.4 srcport=50000 dstip=203.0.113.7 dstport=443 sessionid=7 proto=6 action="accept" duration=120 sentbyte=10 rcvdbyte=20
    <189>date=2024-03-14 time=04:03:00 devname="fw" logid="0000000013" type="traffic" subtype="forward" eventtime=1710406980000000000 tz="-0500" srcip=10.0.0.4 srcport=50000 dstip=203.0.113.7 dstport=443 sessionid=7 proto=6 action="close" duration=180 sentbyte=30 rcvdbyte=40
    <189>date=2024-03-14 time=04:04:00 devname="fw" logid="0000000013" type="traffic" subtype="forward" tz="-0500" srcip=10.0.0.4 srcport=50001 dstip=203.0.113.7 dstport=161 sessionid=8 proto=17 action="deny" duration=0
  expect:
    network_connection:
      - {ts: "2024-03-14T09:00:00Z", src_ip: 10.0.0.4, dst_ip: 203.0.113.7, protocol: tcp, bytes_out: 30, outcome: established}
      - {ts: "2024-03-14T09:04:00Z", dst_port: 161, outcome: rejected}
    authentication: []

- name: Logins to the VPN and the admin interface
  text: |
    date=2024-03-14 time=09:00:00 logid="0101039426" type="event" subtype="vpn" eventtime=1710406800 action="ssl-login-fail" tunneltype="ssl-web" remip=203.0.113.7 user="ann" reason="sslvpn_login_permission_denied"
    date=2024-03-14 time=09:00:01 logid="0101039943" type="event" subtype="vpn" eventtime=1710406801 action="ssl-new-con" tunneltype="ssl" remip=203.0.113.7 user="N/A"
    date=2024-03-14 time=09:00:02 logid="0101039424" type="event" subtype="vpn" eventtime=1710406802 action="tunnel-up" tunneltype="ssl-web" remip=203.0.113.7 user="ann"
    date=2024-03-14 time=09:00:03 logid="0101039947" type="event" subtype="vpn" eventtime=1710406803 action="tunnel-up" tunneltype="ssl-tunnel" remip=203.0.113.7 user="ann"
    date=2024-03-14 time=09:00:04 logid="0100032002" type="event" subtype="system" eventtime=1710406804 user="admin" ui="ssh(203.0.113.8)" action="login" status="failed"
  expect:
    authentication:
      - {ts: "2024-03-14T09:00:00Z", src_ip: 203.0.113.7, user: ann, outcome: failure}
      - {ts: "2024-03-14T09:00:02Z", user: ann, outcome: success}
      - {src_ip: 203.0.113.8, user: admin, outcome: failure}
