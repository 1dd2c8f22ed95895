"""Windows events that were exported without the names of their data.

Get-WinEvent, Event Viewer and Splunk's classic input give the message as it is shown, the fields that Splunk cuts from
it, or the values in order. Only the English labels of a message are known.
"""

import re
from typing import Any

from fracta_strategies.staging.wrappers.base import Record, Wrapper, lift, member

Labels = dict[str, tuple[str, ...]]
"""The data that a label stands for, in the order of its occurrences."""

_ACCOUNTS: Labels = {
    "Security ID": ("SubjectUserSid", "TargetUserSid"),
    "Account Name": ("SubjectUserName", "TargetUserName"),
    "Account Domain": ("SubjectDomainName", "TargetDomainName"),
}
_LOGON: Labels = _ACCOUNTS | {
    "Logon Type": ("LogonType",),
    "Workstation Name": ("WorkstationName",),
    "Source Network Address": ("IpAddress",),
    "Source Port": ("IpPort",),
    "Logon Process": ("LogonProcessName",),
    "Authentication Package": ("AuthenticationPackageName",),
}
_KERBEROS: Labels = {
    "Account Name": ("TargetUserName",),
    "Supplied Realm Name": ("TargetDomainName",),
    "Service Name": ("ServiceName",),
    "Client Address": ("IpAddress",),
    "Client Port": ("IpPort",),
    "Result Code": ("Status",),
    "Failure Code": ("Status",),
    "Ticket Encryption Type": ("TicketEncryptionType",),
    "Pre-Authentication Type": ("PreAuthType",),
}
_FILTERED: Labels = {
    "Application Name": ("Application",),
    "Direction": ("Direction",),
    "Source Address": ("SourceAddress",),
    "Source Port": ("SourcePort",),
    "Destination Address": ("DestAddress",),
    "Destination Port": ("DestPort",),
    "Protocol": ("Protocol",),
}
_SESSION: Labels = {"User": ("User",), "Session ID": ("SessionID",), "Source Network Address": ("Address",)}
_LABELS: dict[str, Labels] = {
    "4624": _LOGON | {"Process Name": ("ProcessName",)},
    "4625": _LOGON | {"Status": ("Status",), "Sub Status": ("SubStatus",), "Caller Process Name": ("ProcessName",)},
    "4648": _ACCOUNTS
    | {
        "Security ID": ("SubjectUserSid",),
        "Target Server Name": ("TargetServerName",),
        "Process Name": ("ProcessName",),
        "Network Address": ("IpAddress",),
    },
    "4688": _ACCOUNTS
    | {
        "New Process ID": ("NewProcessId",),
        "New Process Name": ("NewProcessName",),
        "Creator Process ID": ("ProcessId",),
        "Creator Process Name": ("ParentProcessName",),
        "Process Command Line": ("CommandLine",),
    },
    "4740": _ACCOUNTS | {"Account Domain": ("SubjectDomainName",), "Caller Computer Name": ("TargetDomainName",)},
    "4776": {"Logon Account": ("TargetUserName",), "Source Workstation": ("Workstation",), "Error Code": ("Status",)},
    "1149": {"User": ("Param1",), "Domain": ("Param2",), "Source Network Address": ("Param3",)},
    **dict.fromkeys(("4768", "4769", "4771"), _KERBEROS),
    **dict.fromkeys(("5156", "5157"), _FILTERED),
    **dict.fromkeys(("21", "22", "23", "24", "25"), _SESSION),
}

# The data that every version of an event starts with.
_SUBJECT = "SubjectUserSid SubjectUserName SubjectDomainName SubjectLogonId"
_CONNECTION = "ProcessID Application Direction SourceAddress SourcePort DestAddress DestPort Protocol"
_ORDERS = {
    "4624": f"""{_SUBJECT} TargetUserSid TargetUserName TargetDomainName TargetLogonId LogonType LogonProcessName
        AuthenticationPackageName WorkstationName LogonGuid TransmittedServices LmPackageName KeyLength ProcessId
        ProcessName IpAddress IpPort""",
    "4625": f"""{_SUBJECT} TargetUserSid TargetUserName TargetDomainName Status FailureReason SubStatus LogonType
        LogonProcessName AuthenticationPackageName WorkstationName TransmittedServices LmPackageName KeyLength
        ProcessId ProcessName IpAddress IpPort""",
    "4648": f"""{_SUBJECT} LogonGuid TargetUserName TargetDomainName TargetLogonGuid TargetServerName TargetInfo
        ProcessId ProcessName IpAddress IpPort""",
    "4688": f"""{_SUBJECT} NewProcessId NewProcessName TokenElevationType ProcessId CommandLine TargetUserSid
        TargetUserName TargetDomainName TargetLogonId ParentProcessName MandatoryLabel""",
    "4768": """TargetUserName TargetDomainName TargetSid ServiceName ServiceSid TicketOptions Status
        TicketEncryptionType PreAuthType IpAddress IpPort""",
    "4771": "TargetUserName TargetSid ServiceName TicketOptions Status PreAuthType IpAddress IpPort",
    "4776": "PackageName TargetUserName Workstation Status",
    "5156": _CONNECTION,
    "5157": _CONNECTION,
}

_ID_NAMES = ("EventID", "EventCode", "Event ID", "Id")
_IN_ORDER = ("Properties", "ReplacementStrings", "StringInserts")
_LABEL_KEYS = ("account_name", "logon_account", "new_process_name", "source_network_address", "destination_address")
_SPLUNK_KEYS = (*_LABEL_KEYS, *(key.replace("_", " ") for key in _LABEL_KEYS))  # Other tools keep the spaces.
_LABELLED_LINE = re.compile(r"^[ \t]*([A-Z][A-Za-z -]+):[ \t]*(.*)$", re.MULTILINE)
_SYSMON_START = re.compile(r"[^\n]*\n(?:RuleName:[^\n]*\n)?(?:EventType:[^\n]*\n)?UtcTime: ")
_SYSMON_LABEL = re.compile(r"\r?\n([A-Z][A-Za-z0-9]+):(?: |(?=\r?\n|$))")


def _undo(record: Record) -> Record | None:
    number = next((str(value) for name in _ID_NAMES if (value := member(record, name)) is not None), None)
    if number is None or record.get("UtcTime") is not None:
        return None
    message = member(record, "Message") or record.get("RenderedDescription")
    message = message if isinstance(message, str) else ""
    if _SYSMON_START.match(message):
        return lift(record, None, _from_sysmon(message))
    labels = _LABELS.get(number, {})
    names = {name for each in labels.values() for name in each}
    if 2 * sum(record.get(name) is not None for name in names) >= len(names):
        return None
    values = _in_message(message) or _in_splunk_fields(record, labels)
    # With one account, 4688 names the creator, and any other event its target.
    data = _in_order(record, number) or _named(values, labels, from_first=number == "4688")
    return lift(record, None, data) if data else None


def _from_sysmon(message: str) -> Record:
    """A value may have several lines. Of two with one label the first counts."""
    _, *parts = _SYSMON_LABEL.split(message.rstrip("\r\n"))
    data: Record = {}
    for name, value in zip(parts[::2], parts[1::2], strict=True):
        data.setdefault(name, value)
    return data


def _in_message(message: str) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for label, value in _LABELLED_LINE.findall(message.replace("\r", "\n")):
        values.setdefault(label, []).append(value.strip())
    return values


def _in_splunk_fields(record: Record, labels: Labels) -> dict[str, list[Any]]:
    """Several values are a list in JSON, and lines in CSV."""
    cells = {label: record.get(re.sub("[ -]", "_", label), record.get(label)) for label in labels}
    return {
        label: cell if isinstance(cell, list) else str(cell).splitlines()
        for label, cell in cells.items()
        if cell is not None
    }


def _named(values: dict[str, list[Any]], labels: Labels, from_first: bool) -> Record:
    data: Record = {}
    for label, names in labels.items():
        if found := values.get(label, [])[: len(names)]:
            data.update(zip(names if from_first else names[-len(found) :], found, strict=False))
    return data


def _in_order(record: Record, number: str) -> Record:
    values = next((each for name in _IN_ORDER if isinstance(each := record.get(name), list)), [])
    # Below its -Depth, ConvertTo-Json writes the name of a type in place of each value.
    if not values or str(values[0]).startswith("System.Diagnostics."):
        return {}
    return dict(zip(_ORDERS.get(number, "").split(), map(_plain, values), strict=False))


def _plain(value: Any) -> Any:
    """A property is an object with a `Value`, and so is a SID within it."""
    while isinstance(value, dict):
        value = value.get("Value")
    return value


def _lacks_data(names: set[str]) -> bool:
    telling = names & {"eventcode", "event id", "providername", "logname", "machinename", "leveldisplayname"}
    is_windows = telling or ("eventid" in names and names & {"channel", "computer", "timecreated", "eventlog"})
    has_data = names & {"targetusername", "subjectusername", "utctime"}
    return bool(is_windows and (not has_data or names.intersection(_SPLUNK_KEYS)))


WRAPPERS = [
    Wrapper(
        "windows_message",
        ("message", "rendereddescription", *map(str.lower, _IN_ORDER), *_SPLUNK_KEYS),
        _undo,
        _lacks_data,
    )
]
