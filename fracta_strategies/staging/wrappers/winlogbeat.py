"""Winlogbeat and Elastic Agent. Their pipelines move some data to ECS fields, which stay, and are copied back."""

import re
from typing import Any

from fracta_strategies.staging.parsing.windows_events import data_fields
from fracta_strategies.staging.wrappers.base import Record, Wrapper, always, lift
from fracta_strategies.staging.wrappers.windows import nested

# Each field's names under `winlog`. The second is that of version 6, which has them at the top.
_SYSTEM = {
    "EventID": ("event_id",),
    "Channel": ("channel", "log_name"),
    "Computer": ("computer_name",),
    "Provider_Name": ("provider_name", "source_name"),
    "TimeCreated": ("time_created",),
    "EventRecordID": ("record_id", "record_number"),
    "Version": ("version",),
    "ActivityID": ("activity_id",),
}
_SYSTEM_IN_ECS = {"EventID": "event.code", "Provider_Name": "event.provider", "Computer": "host.name"}

_PROCESS = {"ProcessGuid": "process.entity_id", "ProcessId": "process.pid", "Image": "process.executable"}
_SOURCE_PROCESS = {f"Source{name}": path for name, path in _PROCESS.items()}
_FILE = _PROCESS | {"TargetFilename": "file.path"}
_LOGON = {
    "TargetUserName": "user.name",
    "TargetDomainName": "user.domain",
    "IpAddress": "source.ip",
    "IpPort": "source.port",
    "WorkstationName": "source.domain",
    "ProcessName": "process.executable",
}
_FILTERED = {
    "SourceAddress": "source.ip",
    "SourcePort": "source.port",
    "DestAddress": "destination.ip",
    "DestPort": "destination.port",
    "Protocol": "network.iana_number",
    "Application": "process.executable",
}
_MOVED_IN_SYSMON = {
    "1": _PROCESS
    | {
        "CommandLine": "process.command_line",
        "CurrentDirectory": "process.working_directory",
        "OriginalFileName": "process.pe.original_file_name",
        "ParentProcessGuid": "process.parent.entity_id",
        "ParentProcessId": "process.parent.pid",
        "ParentImage": "process.parent.executable",
        "ParentCommandLine": "process.parent.command_line",
    },
    "3": _PROCESS
    | {
        "Protocol": "network.transport",
        "SourceIp": "source.ip",
        "SourcePort": "source.port",
        "SourceHostname": "source.domain",
        "DestinationIp": "destination.ip",
        "DestinationPort": "destination.port",
        "DestinationHostname": "destination.domain",
    },
    "22": _PROCESS | {"QueryName": "dns.question.name", "QueryStatus": "sysmon.dns.status"},
    **dict.fromkeys(("2", "11", "15", "23", "26", "27", "28", "29"), _FILE),
    **dict.fromkeys(
        ("6", "7"), _PROCESS | {"ImageLoaded": "file.path", "OriginalFileName": "file.pe.original_file_name"}
    ),
    **dict.fromkeys(("8", "10"), _SOURCE_PROCESS),
    **dict.fromkeys(("12", "13", "14"), _PROCESS | {"TargetObject": "registry.path"}),
    **dict.fromkeys(("17", "18"), _PROCESS | {"PipeName": "file.name"}),
}
_MOVED_ELSEWHERE = {
    "4688": {
        "NewProcessId": "process.pid",
        "NewProcessName": "process.executable",
        "CommandLine": "process.command_line",
        "ProcessId": "process.parent.pid",
        "ParentProcessName": "process.parent.executable",
        "SubjectUserName": "user.name",
    },
    "4104": {"ScriptBlockText": "powershell.file.script_block_text", "Path": "file.path"},
    **dict.fromkeys(("4624", "4625", "4648", "4768", "4769", "4771", "4776"), _LOGON),
    **dict.fromkeys(("5156", "5157"), _FILTERED),
}
ECS_PATHS = {
    *_SYSTEM_IN_ECS.values(),
    *(path for moved in (*_MOVED_IN_SYSMON.values(), *_MOVED_ELSEWHERE.values()) for path in moved.values()),
}
_OF_VERSION_6 = ("event_data", "user_data", "log_name", "computer_name")
_INITIATED = {"egress": "true", "outbound": "true", "ingress": "false", "inbound": "false"}


def _undo(record: Record) -> Record | None:
    event, outer = nested(record, "winlog")
    return _flattened(event, outer) if event else None


def _undo_version_6(record: Record) -> Record | None:
    if not str(record.get("event_id")).isdigit() or not any(key.partition(".")[0] in _OF_VERSION_6 for key in record):
        return None
    data, outer = nested(record, "event_data")
    user_data, outer = nested(outer, "user_data")
    return _flattened(outer | {"event_data": data, "user_data": user_data}, outer)


def _flattened(event: Record, outer: Record) -> Record:
    flat = {name: event[key] for name, keys in _SYSTEM.items() for key in keys if event.get(key) is not None}
    flat = _found(outer, _SYSTEM_IN_ECS) | flat
    data = data_fields(event.get("event_data")) | data_fields(event.get("user_data"))
    if data and all(re.fullmatch(r"param\d+", name) for name in data):  # What it calls data with no name.
        data["Data"] = [data[name] for name in sorted(data, key=lambda name: int(name.removeprefix("param")))]
    number, log = str(flat.get("EventID")), f"{flat.get('Channel', '')}{flat.get('Provider_Name', '')}"
    if "Sysmon" in log or _value(outer, "event.module") == "sysmon":
        moved = _found(outer, _MOVED_IN_SYSMON.get(number, _PROCESS)) | _rebuilt_in_sysmon(outer)
    else:
        moved = _found(outer, _MOVED_ELSEWHERE.get(number, {}))
    return lift(outer, None, flat | moved | data)


def _rebuilt_in_sysmon(record: Record) -> Record:
    name, domain = _value(record, "user.name"), _value(record, "user.domain")
    hashes = _found(record, {"MD5": "process.hash.md5", "SHA1": "process.hash.sha1", "SHA256": "process.hash.sha256"})
    hashes |= _found(record, {"IMPHASH": "process.pe.imphash"})
    answers = _value(record, "dns.resolved_ip")
    rebuilt = {
        "User": f"{domain}\\{name}" if name and domain else name,
        "Hashes": ",".join(f"{algorithm}={str(value).upper()}" for algorithm, value in hashes.items()),
        "Initiated": _INITIATED.get(str(_value(record, "network.direction"))),
        "QueryResults": ";".join(map(str, answers)) if isinstance(answers, list) else answers,
    }
    return {name: value for name, value in rebuilt.items() if value}


def _found(record: Record, paths: dict[str, str]) -> Record:
    return {name: value for name, path in paths.items() if (value := _value(record, path)) is not None}


def _value(record: Record, path: str) -> Any:
    """An export has either dotted names or nested objects."""
    if path in record:
        return record[path]
    value: Any = record
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


WRAPPERS = [
    Wrapper("winlogbeat", ("winlog",), _undo, always),
    Wrapper("winlogbeat_6", _OF_VERSION_6, _undo_version_6),
]
