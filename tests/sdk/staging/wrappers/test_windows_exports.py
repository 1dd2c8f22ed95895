"""One synthetic failed logon, and one new process, as each tool exports them."""

import csv
import json
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.staging.parsing.windows_events import flatten, from_xml
from fracta_strategies.staging.wrappers.registry import WRAPPERS, unwrap_record
from tests.support.events import stage_events

TIME = "2025-03-14T09:00:00Z"
PROVIDER = "Microsoft-Windows-Security-Auditing"
DATA = {"SubjectUserName": "FS1$", "TargetUserName": "Dana", "SubStatus": "0xc000006a", "IpAddress": "203.0.113.7"}
PAIRS = "".join(f"<Data Name='{name}'>{value}</Data>" for name, value in DATA.items())
XML = (
    f"<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System><Provider Name='{PROVIDER}'/>"
    f"<EventID>4625</EventID><TimeCreated SystemTime='{TIME}'/><Channel>Security</Channel></System>"
    f"<EventData>{PAIRS}</EventData></Event>"
)
MESSAGE = (
    "An account failed to log on.\r\n\r\nSubject:\r\n\tAccount Name:\t\tFS1$\r\n\tAccount Domain:\t\tCORP\r\n\r\n"
    "Account For Which Logon Failed:\r\n\tAccount Name:\t\tDana\r\n\tAccount Domain:\t\t\r\n\r\n"
    "Failure Information:\r\n\tStatus:\t\t\t0xC000006D\r\n\tSub Status:\t\t0xC000006A\r\n\r\n"
    "Network Information:\r\n\tWorkstation Name:\t\r\n\tSource Network Address:\t203.0.113.7\r\n"
)
IN_ORDER = [{"Value": "S-1-5-18"}, "FS1$", "CORP", 999, {"Value": "S-1-0-0"}, "Dana", "", -1073741715, "%%2313"]
IN_ORDER += [-1073741718, 3, "NtLmSsp ", "NTLM", "-", "-", "-", 0, 0, "-", "203.0.113.7", "0"]
GET_WINEVENT = {"Id": 4625, "ProviderName": PROVIDER, "LogName": "Security", "ProcessId": 4}
SPLUNK_FIELDS = {
    "_time": TIME,
    "EventCode": "4625",
    "Sub_Status": "0xC000006A",
    "Source_Network_Address": "203.0.113.7",
}


def event(time, data, **system):
    return {"System": {"EventID": 4625, "TimeCreated": time, **system}, "EventData": data}


def pairs(name, text):
    return {"Data": [{name: key, text: value} for key, value in DATA.items()]}


LOGONS = {
    "evtx_dump": {"Event": event({"#attributes": {"SystemTime": TIME}}, DATA)},
    "Chainsaw": {"Event": event(None, DATA, TimeCreated_attributes={"SystemTime": TIME})},
    "xmltodict": {"Event": event({"@SystemTime": TIME}, pairs("@Name", "#text"), EventID={"#text": "4625"})},
    "plain attributes": {"Event": event({"SystemTime": TIME}, pairs("Name", "Value"))},
    "Velociraptor": event({"SystemTime": 1741942800}, DATA, EventID={"Value": 4625}),
    "dotted columns as csv": {"Event.System.EventID": 4625, "Event.System.TimeCreated.SystemTime": TIME}
    | {f"Event.EventData.{name}": value for name, value in DATA.items()},
    "EvtxECmd as csv": {
        "TimeCreated": "2025-03-14 09:00:00.0000000",
        "EventId": 4625,
        "Provider": PROVIDER,
        "UserName": "CORP\\FS1$",
        "Payload": json.dumps({"EventData": pairs("@Name", "#text")}),
    },
    "NXLog": {"@timestamp": TIME, "EventTime": "2025-03-14 05:00:00", "EventID": 4625, "Message": MESSAGE, **DATA},
    "Winlogbeat 6": {"@timestamp": TIME, "event_id": 4625, "log_name": "Security", "event_data": DATA},
    "Winlogbeat 7 as csv": {"@timestamp": TIME, "winlog.event_id": 4625}
    | {f"winlog.event_data.{name}": value for name, value in DATA.items()},
    "Winlogbeat 8 in a hit": {
        "_index": "logs",
        "_source": {
            "@timestamp": TIME,
            "event": {"code": "4625", "category": ["authentication"], "outcome": "failure"},
            "source": {"ip": "203.0.113.7"},
            "user": {"name": "Dana"},
            "winlog": {"channel": "Security", "event_data": {"SubStatus": "0xc000006a"}},
        },
    },
    "Wazuh": {
        "data": {
            "win": {
                "system": {"eventID": "4625", "systemTime": TIME, "channel": "Security"},
                "eventdata": {name[0].lower() + name[1:]: value for name, value in DATA.items()},
            }
        }
    },
    "Splunk's XML": {"result": {"_raw": XML, "host": "collector"}},
    "Splunk's text as csv": {
        "_time": TIME,
        "_raw": f"03/14/2025 05:00:00 AM\nLogName=Security\nEventCode=4625\nMessage={MESSAGE}",
    },
    "Splunk's fields": {"result": SPLUNK_FIELDS | {"Account_Name": ["FS1$", "Dana"]}},
    "Splunk's fields as csv": SPLUNK_FIELDS | {"Account_Name": "-\nDana"},
    "Log Analytics' SecurityEvent as csv": {"TimeGenerated [UTC]": TIME, "EventID": 4625, "EventData": "", **DATA},
    "Log Analytics' WindowsEvent": {"TimeGenerated": TIME, "EventID": 4625, "EventData": DATA},
    "Log Analytics' Event as csv": {
        "TimeGenerated": TIME,
        "EventLog": "Security",
        "EventID": 4625,
        "EventData": f"<DataItem type='System.XmlData'><EventData>{PAIRS}</EventData></DataItem>",
    },
    "CloudWatch": {"timestamp": 1741942809000, "message": XML, "logStreamName": "fs1", "eventId": "38"},
    "Get-WinEvent as csv": {"Message": MESSAGE, "TimeCreated": "3/14/2025 9:00:00 AM", **GET_WINEVENT},
    "Get-WinEvent in German": {
        "Message": "Fehler beim Anmelden eines Kontos.",
        "TimeCreated": "/Date(1741942800000)/",
        "Properties": [{"Value": value} for value in IN_ORDER],
        **GET_WINEVENT,
    },
    "Event Viewer as csv": {"Date and Time": "3/14/2025 9:00:00 AM", "Event ID": 4625, "Message": MESSAGE},
}


def saved(folder, shape, record):
    path = folder / ("log.csv" if shape.endswith("csv") else "log.jsonl")
    with path.open("w", newline="") as file:
        if shape.endswith("csv"):
            csv.writer(file).writerows([record, record.values()])
        else:
            file.write(f"{json.dumps(record)}\n")
    return path


@pytest.mark.parametrize("shape", LOGONS)
def test_every_export_gives_the_same_logon(tmp_path, shape):
    expected = {"ts": TIME, "src_ip": "203.0.113.7", "user": "dana", "outcome": "failure", "reason": "bad_password"}
    [row] = stage_events("authentication", saved(tmp_path, shape, LOGONS[shape]), list(expected)).rows
    assert {name: row[name] for name in expected} | {"ts": f"{row['ts']}"[:19].replace(" ", "T") + "Z"} == expected


SYSMON = "Microsoft-Windows-Sysmon/Operational"
PROCESSES = {
    "Get-WinEvent as csv": {
        "Message": "Process Create:\r\nRuleName: -\r\nUtcTime: 2025-03-14 09:00:00.000\r\nProcessId: 420\r\n"
        "Image: C:\\a.exe\r\nCommandLine: a \r\n  -x\r\nUser: CORP\\Dana\r\nParentProcessId: 16",
        **GET_WINEVENT,
        "Id": 1,
        "LogName": SYSMON,
        "ProviderName": "Microsoft-Windows-Sysmon",
    },
    "Winlogbeat 8": {
        "winlog": {"channel": SYSMON, "event_id": "1", "process": {"pid": 4}},
        "process": {"pid": 420, "executable": "C:\\a.exe", "command_line": "a \r\n  -x", "parent": {"pid": 16}},
        "user": {"name": "Dana", "domain": "CORP"},
    },
    "Splunk's 4688": {
        "EventCode": "4688",
        "Account_Name": ["Dana", "-"],
        "New_Process_ID": "0x1a4",
        "Creator_Process_ID": "0x10",
        "New_Process_Name": "C:\\a.exe",
        "Process_Command_Line": ["a \r\n  -x"],
    },
}


@pytest.mark.parametrize("shape", PROCESSES)
def test_every_export_gives_the_same_process(tmp_path, shape):
    expected = {"pid": "420", "parent_pid": "16", "image": "C:\\a.exe", "command_line": "a \r\n  -x", "user": "dana"}
    assert stage_events("process_start", saved(tmp_path, shape, PROCESSES[shape]), list(expected)).rows == [expected]


def test_a_message_is_read_however_late_the_first_logon_is():
    logoff = GET_WINEVENT | {"Id": 4634, "Message": "An account was logged off."}
    staged = stage_events("authentication", [*[logoff] * 60, GET_WINEVENT | {"Message": MESSAGE}], ["user"])
    assert staged.rows == [{"user": "dana"}]


def test_a_message_in_another_language_gets_a_warning():
    staged = stage_events("authentication", [GET_WINEVENT | {"Message": "Kontoname:\tDana"}], ["outcome"])
    assert "only in English" in staged.warnings[0]


def test_data_with_no_name_with_spaces_and_with_a_reserved_name():
    data = {"Data": {"#text": ["a", "b"]}, "Threat Name": "x", "Channel": "inner", "Level": "high"}
    flat = flatten({"System": {"Channel": "System", "Level": 4}, "EventData": data})
    assert flat == {
        "Channel": "System",
        "Level": "high",
        "Data": ["a", "b"],
        "ThreatName": "x",
        "Data_Channel": "inner",
    }


def test_user_data():
    text = "<Event><UserData><EventXML xmlns='Event_NS'><User>dana</User></EventXML></UserData></Event>"
    assert from_xml(text) == {"User": "dana"}


def test_xml_with_entities_of_its_own_is_not_parsed():
    assert from_xml(f"<!DOCTYPE Event [<!ENTITY a 'b'>]>{XML}") is None


@given(st.text(st.characters(max_codepoint=0xD7FF, exclude_characters="\r")))
def test_any_text_survives_xml_even_with_control_characters(text):
    assert from_xml(f"<EventData><Data Name='x'>{escape(text)}</Data></EventData>") == {"x": text}


INNER_NAMES = """Event System EventID EventCode EventData UserData Data Name Message Properties Value Payload Id
    event_id eventID eventdata Provider #text #attributes Account_Name channel process user name"""
NAMES = st.sampled_from([*(key for wrapper in WRAPPERS for key in wrapper.keys), *INNER_NAMES.split()])
SCALARS = st.sampled_from([None, True, 1, 4625, "4625", "4688", "", "{", "{}", "<Event>", XML, MESSAGE, SYSMON])
VALUES = st.recursive(SCALARS, lambda each: st.lists(each, max_size=2) | st.dictionaries(NAMES, each, max_size=3))


@given(st.dictionaries(NAMES, VALUES, max_size=5))
def test_unwrapping_never_fails_or_changes_its_argument(record):
    before = json.dumps(record)
    assert isinstance(unwrap_record(record)[0], dict)
    assert json.dumps(record) == before
