"""Synthetic Windows events in Splunk's classic text, saved as a file."""

import pytest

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
