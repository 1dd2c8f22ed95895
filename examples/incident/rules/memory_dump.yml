title: Process memory dumped with comsvcs.dll
id: 6b33ab04-cdb1-46d8-9597-0a85d8798219
description: rundll32 calls the MiniDump export of comsvcs.dll, which can copy the credentials that LSASS holds.
author: fracta
tags: [attack.credential-access, attack.t1003.001]
logsource: {product: windows, category: process_creation}
detection:
  dump:
    Image|endswith: '\rundll32.exe'
    CommandLine|contains|all: [comsvcs, MiniDump]
  condition: dump
level: critical
