- name: Other channels give no events, whatever their numbers and fields
  records:
    - {Channel: System, Provider_Name: Microsoft-Windows-Kernel-General, Computer: PC, EventID: 1, TimeCreated: "2025-03-03T09:00:00Z",
       EventRecordID: 1, ProcessId: 4}
    - {Channel: Application, Provider_Name: Microsoft-Windows-EventSystem, Computer: PC, EventID: 4625}
  expect:
    authentication: []
    process_start: []
  receipt:
    authentication: {other_events: 2}
