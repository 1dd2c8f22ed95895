- name: The records of one exec are one process, and other calls are none
  text: |
    type=SYSCALL msg=audit(1710406800.000:7): arch=c000003e syscall=59 success=yes exit=0 a0=55d0 a1=55e0 ppid=700 pid=701 auid=1000 uid=0 comm="sh" exe="/usr/bin/dash"
    type=EXECVE msg=audit(1710406800.000:7): argc=3 a0="sh" a1="-c" a2=6964202D75
    type=CWD msg=audit(1710406800.000:7): cwd="/root"
    type=PROCTITLE msg=audit(1710406800.000:7): proctitle=7368002D63006964202D75
    type=SYSCALL msg=audit(1710406801.000:8): arch=c000003e syscall=2 success=yes exit=3 ppid=700 pid=701 uid=0 exe="/usr/bin/dash"
    type=PROCTITLE msg=audit(1710406801.000:8): proctitle=7368002D63006964202D75
    type=SYSCALL msg=audit(1710406802.000:9): arch=c000003e syscall=59 success=no exit=-2 ppid=701 pid=702 uid=0 exe="/usr/bin/dash"
    type=SYSCALL msg=audit(1710406803.000:10): arch=c00000b7 syscall=221 success=yes ppid=701 pid=703 uid=1000 exe="/usr/bin/id" ARCH=aarch64 SYSCALL=execve UID="dana"
  expect:
    process_start:
      - {ts: "2024-03-14T09:00:00Z", image: /usr/bin/dash, pid: "701", parent_pid: "700", command_line: sh -c id -u, user: root}
      - {pid: "703", user: dana, command_line: null}

- name: A login's steps are one attempt
  text: |
    type=USER_AUTH msg=audit(1710406800.000:1): pid=90 uid=0 auid=4294967295 msg='op=PAM:authentication grantors=? acct="root" exe="/usr/sbin/sshd" hostname=192.0.2.9 addr=192.0.2.9 terminal=ssh res=failed'
    type=USER_AUTH msg=audit(1710406801.000:2): pid=90 uid=0 auid=4294967295 msg='op=password acct="root" exe="/usr/sbin/sshd" hostname=? addr=192.0.2.9 terminal=ssh res=failed'
    type=USER_LOGIN msg=audit(1710406802.000:3): pid=90 uid=0 auid=4294967295 msg='op=login acct="root" exe="/usr/sbin/sshd" hostname=? addr=192.0.2.9 terminal=ssh res=failed'
    type=USER_LOGIN msg=audit(1710406803.000:4): pid=91 uid=0 auid=4294967295 msg='op=login acct=28756E6B6E6F776E207573657229 exe="/usr/sbin/sshd" hostname=? addr=192.0.2.9 terminal=ssh res=failed'
    type=USER_AUTH msg=audit(1710406804.000:5): pid=92 uid=0 auid=4294967295 msg='op=success acct="dana" exe="/usr/sbin/sshd" hostname=? addr=192.0.2.8 terminal=ssh res=success'
    type=USER_LOGIN msg=audit(1710406805.000:6): pid=92 uid=0 auid=1000 msg='op=login id=1000 exe="/usr/sbin/sshd" hostname=192.0.2.8 addr=192.0.2.8 terminal=/dev/pts/0 res=success'
  expect:
    authentication:
      - {src_ip: 192.0.2.9, user: root, outcome: failure, application: sshd}
      - {src_ip: 192.0.2.9, user: null, outcome: failure, reason: unknown_user}
      - {src_ip: 192.0.2.8, user: dana, outcome: success}

- name: Records that were only split into keys and values
  records:
    - {type: SYSCALL, msg: "audit(1710406800.000:7)", syscall: "59", pid: 2, exe: /bin/sh, a0: 55d0}
    - {type: EXECVE, msg: "audit(1710406800.000:7)", argc: 4, a0: sh, a1: -c, a2: 6964202D75, a3: "20242025"}
  expect:
    process_start: [{ts: "2024-03-14T09:00:00Z", pid: "2", command_line: sh -c id -u 20242025}]
