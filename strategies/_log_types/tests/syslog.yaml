- name: Other programs' lines are no events
  text: |
    2024-03-14T09:00:00Z web1 systemd[1]: Started Daily apt upgrade.
    2024-03-14T09:00:01Z web1 logger[2]: Accepted password for root from 192.0.2.9 port 1 ssh2
  expect:
    authentication: []
    process_start: []
  receipt:
    authentication: {other_events: 2}
