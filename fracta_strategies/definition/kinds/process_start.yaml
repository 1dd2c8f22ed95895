name: process_start
description: One process that started.
ocsf: Process Activity (1007), Launch
ecs: 'event.category: process, event.type: start'
columns:
  ts:
    type: TIMESTAMP
    semantic: event_time
    description: When it started.
    ocsf: time
    ecs: '@timestamp'
    aliases: [UtcTime, '@timestamp', TimeCreated, EventTime, TimeGenerated, timestamp, _time, time]
  hostname:
    type: VARCHAR
    semantic: host_name
    description: The machine that the event happened on, as the log spells it.
    ocsf: device.hostname
    ecs: host.name
    canonical: present(hostname)
    aliases: [winlog.computer_name, Computer, ComputerName, computer_name, DeviceName, host.name, host.hostname, host]
  image:
    type: VARCHAR
    semantic: process_image
    description: The executable's path.
    ocsf: process.file.path
    ecs: process.executable
    aliases: [NewProcessName, New_Process_Name, process.executable, process_path, FolderPath, process.exe, exe, process.name,
      process_name]
  pid:
    type: VARCHAR
    semantic: process_id
    description: In decimal.
    ocsf: process.pid
    ecs: process.pid
    canonical: decimal_text(pid)
    aliases: [NewProcessId, New_Process_ID, ProcessId, process.pid, process_id]
  process_guid:
    type: VARCHAR
    semantic: process_guid
    description: An ID that is never reused, in lower case and without braces if it is a GUID.
    ocsf: process.uid
    ecs: process.entity_id
    canonical: guid(process_guid)
    aliases: [ProcessGuid, process.entity_id]
  command_line:
    type: VARCHAR
    semantic: command_line
    description: Decoded, with spaces between the arguments.
    ocsf: process.cmd_line
    ecs: process.command_line
    aliases: [CommandLine, process.command_line, ProcessCommandLine, cmdline, Process_Command_Line, process.args,
      process.title]
  user:
    type: VARCHAR
    semantic: user_name
    description: The account that it ran as, not its creator. Spelled as in `authentication`.
    ocsf: process.user.name
    ecs: user.name
    canonical: present("user")
    aliases: [user.name, SubjectUserName, AccountName, user.id]
  user_domain:
    type: VARCHAR
    semantic: user_domain
    description: A Windows account's domain, in lower case.
    ocsf: process.user.domain
    ecs: user.domain
  parent_image:
    type: VARCHAR
    semantic: parent_process_image
    description: The parent's executable.
    ocsf: process.parent_process.file.path
    ecs: process.parent.executable
    aliases: [ParentImage, ParentProcessName, process.parent.executable, InitiatingProcessFolderPath, parent_process_path,
      Creator_Process_Name]
  parent_pid:
    type: VARCHAR
    semantic: parent_process_id
    description: In decimal.
    ocsf: process.parent_process.pid
    ecs: process.parent.pid
    canonical: decimal_text(parent_pid)
    aliases: [ParentProcessId, process.parent.pid, process.ppid, InitiatingProcessId, parent_process_id, ppid, Creator_Process_ID,
      ProcessId]
  parent_process_guid:
    type: VARCHAR
    semantic: parent_process_guid
    description: The parent's `process_guid`.
    ocsf: process.parent_process.uid
    ecs: process.parent.entity_id
    canonical: guid(parent_process_guid)
    aliases: [ParentProcessGuid, process.parent.entity_id, parent_guid]
  parent_command_line:
    type: VARCHAR
    semantic: parent_command_line
    description: The parent's command line.
    ocsf: process.parent_process.cmd_line
    ecs: process.parent.command_line
  sha256:
    type: VARCHAR
    semantic: file_hash
    description: Of the executable, in lower case.
    ocsf: process.file.hashes
    ecs: process.hash.sha256
    canonical: lower(sha256)
  event_code:
    type: VARCHAR
    semantic: event_code
    description: The Windows event ID.
    ocsf: metadata.event_code
    ecs: event.code
    aliases: [EventID, EventCode, event.code, winlog.event_id, event_id]
  event_kind:
    type: VARCHAR
    semantic: event_type
    description: 'The log''s own name for this kind of record: its log type''s `code`.'
    ocsf: metadata.event_code
    ecs: event.code
    aliases: [event.type]
  log_type:
    type: VARCHAR
    semantic: log_type
    description: The log type that read the record. NULL if none did.
    ocsf: metadata.log_name
    ecs: event.dataset
generic:
  when: >-
    log_type IS NOT NULL
    OR coalesce(event_code IN ('1', '4688') OR NOT regexp_full_match(event_code, '\d+'), true)
    AND coalesce(regexp_matches(event_kind, 'start|info'), true)
