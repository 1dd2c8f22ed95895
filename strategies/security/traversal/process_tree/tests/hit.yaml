tables:
  processes: ../fixtures/processes.parquet
expect:
  verdict: findings
  severity: medium
  matches:
    - image: C:\Windows\System32\rundll32.exe
      ancestry: [OUTLOOK.EXE, WINWORD.EXE, powershell.exe, rundll32.exe]
      root_parent: explorer.exe
      descendants: 0
