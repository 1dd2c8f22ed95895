"""Windows' text formats: the DNS debug log, events as XML or as wevtutil's text, and Event Viewer's CSV."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from fracta_strategies.staging.parsing.log_lines.windows_dns import parse_line
from tests.sdk.staging.staging import stage

PACKET = "0D48 PACKET  000000000181D1C0 UDP Snd 192.0.2.7       0c6b R Q [8385 A DR NXDOMAIN] A      (1)a(7)example(0)"
DEBUG_LOG = f"""DNS Server log file creation at 3/14/2025 9:00:00 AM
Log file wrap at 3/14/2025 9:00:00 AM

Message logging key (for packets - other items use a subset of these fields):
\tField #  Information         Values
{"".join(f"{chr(9)}   {number}     A field{chr(10)}" for number in range(25))}
3/14/2025 9:00:00 AM 0D48 EVENT   The DNS server has started.
3/14/2025 9:00:01 AM {PACKET}
UDP response info at 000000000181D1C0
  Socket = 512
    QUESTION SECTION:

3/14/2025 9:00:02 AM {PACKET}
"""
EVENT = (
    "<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System><EventID>4625</EventID></System>"
    "<EventData><Data Name='TargetUserName'>a&amp;b</Data></EventData></Event>"
)


def test_only_the_packets_of_a_debug_log_are_records():
    staged = stage(DEBUG_LOG, dict.fromkeys(["client_ip", "rcode", "qname", "is_response"], "VARCHAR"))
    assert staged.rows == [("192.0.2.7", "NXDOMAIN", "(1)a(7)example(0)", "true")] * 2
    assert not staged.receipt.partial


@pytest.mark.parametrize("line", [f"3/14/2025 9:00:03 AM {PACKET[:45]}", "3/14/2025 9:0", "something else"])
def test_a_line_that_is_no_part_of_a_debug_log_is_counted(line):
    assert stage(f"{DEBUG_LOG}{line}\n", {"qname": "VARCHAR"}).receipt.unparsed == 1


@given(
    st.sampled_from(["3/14/2025 9:00:00 PM", "14.03.2025 21:00:00", "2025/3/14 21:00:00", "20250314 21:00:00"]),
    st.ip_addresses().map(str),
    st.booleans(),
    st.sampled_from(["", "D", "A DR", "ATDR"]),
    st.sampled_from(["NOERROR", "NXDOMAIN", "REFUSED"]),
)
def test_a_packets_fields_are_read_back(time, address, is_response, flags, rcode):
    mark = "R" if is_response else " "
    record = parse_line(f"{time} 0D48 PACKET  01 TCP Rcv {address:15} 0c6b {mark} Q [0001 {flags:4} {rcode:>8}] 65 (0)")
    wanted = ("timestamp", "client_ip", "is_response", "rcode", "query_type")
    assert [record[name] for name in wanted] == [time, address, str(is_response).lower(), rcode, "65"]


@pytest.mark.parametrize(
    "text",
    [
        EVENT * 2,
        f"{EVENT}\r\n{EVENT}\r\n".replace("><", ">\r\n  <"),
        f'<?xml version="1.0" encoding="utf-8"?>\n<Events>{EVENT * 2}</Events>',
        f"<Events>{EVENT}</Events>\n" * 2,
    ],
)
def test_events_as_xml(text):
    assert stage(text, {"EventID": "INTEGER", "TargetUserName": "VARCHAR"}).rows == [(4625, "a&b")] * 2


@pytest.mark.parametrize("text", [EVENT + EVENT[:-20], f"<Events>{EVENT}", EVENT + EVENT.replace("&amp;", "&")])
def test_cut_or_invalid_xml_is_refused(text):
    with pytest.raises(InputError, match="event 2: it is cut"):
        stage(text)


def test_event_viewers_unnamed_column_is_the_message():
    text = '\ufeffKeywords,Date and Time,Source,Event ID,Task Category\r\nAudit Failure,x,y,4625,Logon,"one\r\ntwo"\r\n'
    assert stage(text, {"Message": "VARCHAR"}, name="log.csv").values == ["one\r\ntwo"]


_WEVTUTIL_VALUE = st.text(st.characters(exclude_categories=["C", "Z"]) | st.sampled_from(": "), max_size=12)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 65535), _WEVTUTIL_VALUE, st.lists(_WEVTUTIL_VALUE, max_size=3)), min_size=1),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["Event[{}]:", "Event[{}]"]),
)
def test_wevtutil_text_is_read_back_and_a_message_cannot_set_a_field(events, line_end, start):
    lines, expected = [], []
    for number, (event_id, computer, body) in enumerate(events):
        message = ["It happened.", *body, "  Computer: another", "  Event ID: 1"]
        lines += [start.format(number), "  Log Name: App", f"  Event ID: {event_id}", f"  Computer: h{computer}"]
        lines += ["  Description: ", *message, ""]
        expected.append((event_id, f"h{computer}".strip(), "\n".join(message)))
    staged = stage(line_end.join(lines).encode(), {"EventID": "INTEGER", "Computer": "VARCHAR", "Message": "VARCHAR"})
    assert [(*fields, message.replace("\r\n", "\n")) for *fields, message in staged.rows] == expected
