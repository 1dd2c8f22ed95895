"""Synthetic Windows events in Splunk's classic text, saved as a file."""

import json
import tempfile
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.staging.formats.splunk_text import FORMAT
from fracta_strategies.staging.reader import ReadError
from tests.library.running import answer, outcome, pick


def failed_logon(number, time):
    return (
        f"{time}\nLogName=Security\nEventCode=4625\nComputerName=dc1\nRecordNumber={number}\n"
        "Message=An account failed to log on.\n\nSubject:\n\tAccount Name:\t\t-\n\nLogon Type:\t\t\t3\n\n"
        f"Account For Which Logon Failed:\n\tAccount Name:\t\tuser{number}\n\n"
        "Network Information:\n\tSource Network Address:\t203.0.113.7\n"
    )


@pytest.mark.parametrize(
    ("time", "hour", "newline"),
    [("12:00:00 AM", "00", "\n"), ("12:00:00 PM", "12", "  \r\n"), ("09:00:00.000 PM", "21", "\r")],
)
def test_a_spray_is_found_with_the_month_first(tmp_path, time, hour, newline):
    path = tmp_path / "windows-security.log"
    text = "".join(failed_logon(number, f"03/04/2025 {time}") for number in range(12))
    path.write_bytes(f"\n{text}".replace("\n", newline).encode())
    sources = answer("login-brute-force", logins=path)["sources"]
    assert pick(sources, "src_ip users first_failure") == [("203.0.113.7", 12, f"2025-03-04T{hour}:00:00Z")]


def test_an_event_that_is_cut_before_its_message_is_refused(tmp_path):
    path = tmp_path / "windows-security.log"
    event = failed_logon(1, "03/04/2025 09:00:00 AM")
    path.write_text(event + event.partition("Message=")[0])
    assert "event 2: it is cut" in outcome("login-brute-force", logins=path)["error"]


WORDS = st.text(st.characters(exclude_categories=("Cc", "Cs", "Zl", "Zp")), min_size=1, max_size=12).map(str.strip)
# A message may hold a line that looks like a field, or like the time that starts an event.
MESSAGE_LINES = WORDS | st.sampled_from(["", "\tName:\tx", "Message=x", "EventCode=1", "01/02/2025 03:04:05 PM"])
EVENTS = st.tuples(
    st.datetimes(datetime(1990, 1, 1), datetime(2100, 1, 1)).map(lambda time: time.replace(microsecond=0)),
    st.dictionaries(st.sampled_from(["ComputerName", "User", "Keywords"]), WORDS | st.just("a=b")),
    st.lists(MESSAGE_LINES, max_size=5).map(lambda lines: "\n".join(["It happened.", *lines]).rstrip()),
)


def event_text(time, fields, message):
    head = "".join(f"{name}={value}\n" for name, value in fields.items())
    clock = f"{time:%m/%d/%Y %I:%M:%S} {'AM' if time.hour < 12 else 'PM'}"
    return f"{clock}\nLogName=Security\nEventCode=4625\n{head}Message={message}\n"


def read(text):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "events.log")).write_bytes(text.encode())
        probe, context = SimpleNamespace(path=path, label="events.log"), SimpleNamespace(new_path=path.with_suffix)
        [file] = FORMAT.open(probe, context)
        return [json.loads(line) for line in file.path.read_bytes().splitlines()]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(EVENTS, min_size=1, max_size=4), st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["", "\n"]))
def test_each_event_is_read_back_as_it_was_written(events, newline, between):
    text = between.join(event_text(*event) for event in events).replace("\n", newline)
    assert read(text) == [
        {"LogName": "Security", "EventCode": "4625", **fields, "Message": message, "TimeCreated": str(time)}
        for time, fields, message in events
    ]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(EVENTS, EVENTS, st.data())
def test_an_event_that_is_cut_in_its_fields_is_never_lost_in_silence(first, second, data):
    last = event_text(*second)
    kept = data.draw(st.integers(last.index("LogName=") + len("LogName="), last.index("\nMessage=") + len("Message")))
    with pytest.raises(ReadError, match="event 2: it is cut"):
        read(event_text(*first) + last[:kept])


@pytest.mark.parametrize("time", ["25/12/2025 09:00:00 AM", "02/30/2025 09:00:00 AM", "03/04/2025 13:00:00 AM"])
def test_a_time_that_is_not_month_first_on_a_twelve_hour_clock_is_refused(time):
    with pytest.raises(ReadError, match=f"event 2: its time, {time}"):
        read(failed_logon(1, "03/04/2025 09:00:00 AM") + failed_logon(2, time))
