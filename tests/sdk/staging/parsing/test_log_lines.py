"""Each parser of a log's line: the shapes that programs write, and that whatever is written is read back."""

import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.staging.parsing.log_lines import access_log, auditd, cef, key_value, syslog, vpc_flow
from fracta_strategies.staging.parsing.log_lines.formats import LINE_FORMATS, detect, parse_embedded
from fracta_strategies.staging.parsing.log_lines.w3c import W3cParser
from fracta_strategies.staging.parsing.years import YearTracker

YEARLESS, ZONED = "--03-04T09:00:01", "2024-03-04T09:00:01Z"
SYSLOG = {
    "Mar  4 09:00:01 web sshd[12]: Bye: now": (YEARLESS, "web", "sshd", "12", "Bye: now"),
    "<38>Mar 04 09:00:01 10.0.0.1 su: Bye": (YEARLESS, "10.0.0.1", "su", None, "Bye"),
    "Mar  4 09:00:01 fe80::1 sshd(pam_unix)[12]: Bye": (YEARLESS, "fe80::1", "sshd(pam_unix)", "12", "Bye"),
    "Mar  4 09:00:01 sshd[12]: Bye": (YEARLESS, None, "sshd", "12", "Bye"),
    "Mar  4 09:00:01 web -- MARK --": (YEARLESS, "web", None, None, "-- MARK --"),
    "Mar\xa0 4 09:00:01\xa0web\xa0kernel:": (YEARLESS, "web", "kernel", None, None),
    "Mar  4 09:00:01 web auth.info sshd[12]: Bye": (YEARLESS, "web", "sshd", "12", "Bye"),
    "Mar  4 09:00:01 web sshd[12]: [ID 800047 auth.info] Bye": (YEARLESS, "web", "sshd", "12", "Bye"),
    "Mon Mar  4 09:00:01 2024 authpriv.warn dropbear[12]: Bye": (ZONED[:-1], None, "dropbear", "12", "Bye"),
    "Mon 2024-03-04 09:00:01 UTC web sshd[12]: Bye": (ZONED, "web", "sshd", "12", "Bye"),
    "Mon 2024-03-04 09:00:01 CET web sshd[12]: Bye": (f"{ZONED[:-1]} CET", "web", "sshd", "12", "Bye"),
    "2024-03-04T10:00:01+0100 web postfix/smtpd[12]: Bye": (ZONED, "web", "postfix/smtpd", "12", "Bye"),
    "2024-03-04T09:00:01.123456+00:00 web sshd[12]: Bye": ("2024-03-04T09:00:01.123456Z", "web", "sshd", "12", "Bye"),
    "<166>Mar 04 2024 09:00:01 fw : %ASA-6-302013: Built": (ZONED[:-1], "fw", "%ASA-6-302013", None, "Built"),
    "<189>82: *Mar  4 09:00:01 UTC: %SYS-5-CONFIG_I: Done": (f"{YEARLESS}Z", None, "%SYS-5-CONFIG_I", None, "Done"),
    "<38>sshd[12]: Bye": (None, None, "sshd", "12", "Bye"),
    f"60 <38>1 {ZONED} web sshd 12 - - \ufeffBye": (ZONED, "web", "sshd", "12", "Bye"),
    "<38>1 - - - - - -": (None, None, None, None, None),
}
REQUEST = '[04/Mar/2024:10:00:01 +0100] "GET /a?b=c HTTP/1.1" 200 5'
ACCESS = {
    f"192.0.2.1 - - {REQUEST}": {"remote_user": None, "timestamp": ZONED, "request_uri": "/a?b=c", "status": "200"},
    f'::1 - Ann Lee {REQUEST} "-" "a \\"b\\""': {"remote_user": "Ann Lee", "http_user_agent": 'a "b"'},
    f"client.example ident zo\\xC3\\xAB {REQUEST}": {"remote_addr": "client.example", "remote_user": "zoë"},
    f"shop.example:443 192.0.2.1 - - {REQUEST}": {"vhost": "shop.example:443", "remote_addr": "192.0.2.1"},
    f"192.0.2.1, 10.0.0.1 - - {REQUEST}": {"remote_addr": "192.0.2.1, 10.0.0.1"},
    f"192.0.2.1 - [192.0.2.1] - - {REQUEST}": {"remote_addr": "192.0.2.1", "remote_user": None},
    f'::1 - - {REQUEST} "-" "-" "192.0.2.1, ::2" 0.1': {"http_x_forwarded_for": "192.0.2.1, ::2", "extra": "0.1"},
    f'"192.0.2.1, ::2" ::1 - - {REQUEST}': {"http_x_forwarded_for": "192.0.2.1, ::2", "remote_addr": "::1"},
    f'::1 - - {REQUEST} "-" "-" "shop.example"': {"http_x_forwarded_for": None, "extra": '"shop.example"'},
    f"Mar  4 09:00:01 web nginx: 192.0.2.1 - - {REQUEST}": {"remote_addr": "192.0.2.1", "hostname": "web"},
    f"{ZONED} 192.0.2.1 - - {REQUEST}": {"remote_addr": "192.0.2.1", "vhost": None},
    f'::1 - - [{ZONED}] "\\x16\\x03\\x01" 400 -': {"request": "\\x16\\x03\\x01", "request_method": None},
}
EVENT = "CEF:0|Acme|Wall|1.0|7|Blocked \\| dropped|5|"
CEF = {
    f"{EVENT}msg=a b\\=c | d src=192.0.2.1": {"name": "Blocked | dropped", "msg": "a b=c | d", "src": "192.0.2.1"},
    f"{EVENT}cs1=r 9 cs1Label=Rule Name request=/a?b=c": {"cs1": "r 9", "Rule Name": "r 9", "request": "/a?b=c"},
    f"<13>Mar  4 09:00:01 fw {EVENT}name=x": {"timestamp": YEARLESS, "hostname": "fw", "name_2": "x"},
    f"Mar  4 09:00:01 fw {EVENT.replace('CEF:', 'CEF: ')}a=": {"device_vendor": "Acme", "a": None},
    f"<13>1 {ZONED} fw wall - - - {EVENT[:-1]}": {"timestamp": ZONED, "severity": "5"},
}
PAIRS = {
    'time="a b" level=info msg="say \\"x=1\\"" n=': {"time": "a b", "msg": 'say "x=1"', "n": None, "x": None},
    '<189>date=2024-03-04 time=09:00:01 action="deny"': {"date": "2024-03-04", "action": "deny"},
    "Mar  4 09:00:01 fw a=1 hostname=b.example": {"syslog_hostname": "fw", "hostname": "b.example", "message": None},
    "2024-03-04 09:00:01,5 INFO a=1 a=2": {"level": "INFO", "hostname": None, "a": "1", "a_2": "2"},
    "a=1, msg=two words, b='x, y'": {"a": "1", "msg": "two words", "b": "x, y"},
    "a=1;b=2": {"a": "1", "b": "2"},
    'dn=CN=a,OU=b path="C:\\Temp\\"': {"dn": "CN=a,OU=b", "path": "C:\\Temp\\"},
}
STAMP = "msg=audit(1709542801.250:77):"
AUDITD = {
    f'type=SYSCALL {STAMP} a0=41 comm="41" exe=2F612062 key=(null)\x1dARCH=x86_64 UID="ann"': {
        "timestamp": "2024-03-04T09:00:01.250Z",
        "serial": "77",
        "a0": "41",
        "comm": "41",
        "exe": "/a b",
        "key": "(null)",
        "uid_name": "ann",
    },
    f'type=SYSCALL {STAMP} key=(null)ARCH=x86_64 AUID="ann" UID="root"': {"key": "(null)", "auid_name": "ann"},
    f'type=EXECVE {STAMP} argc=2 a0="sh" a1_len=6 a1[0]=6120 a1[1]=62': {"a1": "a b", "command_line": "sh a b"},
    f"node=web type=PROCTITLE {STAMP} proctitle=6C73002D6C": {"node": "web", "proctitle": "ls -l"},
    f'type=USER_AUTH {STAMP} pid=1 msg=\'op=login acct="o\'neil" res=failed\'UID="root" AUID="unset"': {
        "pid": "1",
        "acct": "o'neil",
        "res": "failed",
        "uid_name": "root",
    },
    f'type=USER_AUTH {STAMP} msg=\'PAM: acct="a" : exe="/b" (hostname=?, addr=::1, res=failed)\'': {
        "acct": "a",
        "exe": "/b",
        "addr": "::1",
        "res": "failed",
    },
    f"type=AVC {STAMP} avc:  denied  {{ read }} for  pid=5": {"text": "avc: denied { read } for", "pid": "5"},
    "type=PROCTITLE msg=audit(03/04/24 09:00:01.250:77) : proctitle=dd if=/a": {"proctitle": "dd if=/a"},
    "Mar  4 09:00:01 web kernel: [ 1.5] audit: type=1400 audit(1709542801.250:77): pid=5": {"node": "web", "pid": "5"},
}
FLOW = "2 111122223333 eni-0a 192.0.2.1 ::1 40000 443 6 5 500 1710406800 1710406805 ACCEPT OK"
FLOWS = {
    FLOW: {"dstaddr": "::1", "dstport": "443", "log-status": "OK"},
    f"{ZONED} 2 111122223333 eni-0a - - - - - - - 1710406800 1710406805 - NODATA": {"srcaddr": None, "version": "2"},
}
SAMPLES = {"access_log": ACCESS, "cef": CEF, "key_value": PAIRS, "auditd": AUDITD, "vpc_flow": FLOWS}
ALL_LINES = [*SYSLOG, *(line for lines in SAMPLES.values() for line in lines)]

TEXT = st.text(st.sampled_from(" \\\"'=|[],;:#nxé") | st.characters(categories=["L", "N", "P", "S"]), min_size=1)
TRIMMED = TEXT.map(str.strip).filter(bool)
FIELDS = st.dictionaries(st.from_regex(r"k[a-z0-9]{1,5}", fullmatch=True), TRIMMED, min_size=2, max_size=4)
ZONES = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))
TIMES = st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1), timezones=ZONES)


def escaped(text, characters):
    return "".join(f"\\{each}" if each in characters else each for each in text)


@pytest.mark.parametrize("line", SYSLOG)
def test_syslog(line):
    record = syslog.parse_line(line)
    assert tuple(record[name] for name in ("timestamp", "hostname", "program", "pid", "message")) == SYSLOG[line]
    assert detect([line]).name == "syslog"


@pytest.mark.parametrize(("name", "line"), [(name, line) for name, lines in SAMPLES.items() for line in lines])
def test_the_other_formats(name, line):
    found, expected = detect([line]), SAMPLES[name][line]
    assert found.name == name
    assert {key: found.parse(line).get(key) for key in expected} == expected


@pytest.mark.parametrize(
    ("parser", "line"),
    [
        (syslog, "Feb 30 09:00:01 web sshd[12]: Bye"),
        (syslog, "Mar  4 09:00:01,web,sshd"),
        (access_log, f'::1 - - {REQUEST} "-" "Mozil'),
        (access_log, f"web_1 | 192.0.2.1 - - {REQUEST}"),
        (cef, "CEF:0|Acme|Wall|1.0"),
        (cef, "CEF:0|Acme|Wall|1.0|7|5|src=192.0.2.1"),
        (cef, f"Mar  4 09:00:01 web sshd[12]: Invalid user {EVENT} from 192.0.2.1"),
        (key_value, 'a=1 b="cut'),
        (key_value, "Mar  4 09:00:01 web sshd[12]: authentication failure; uid=0 user=ann"),
        (vpc_flow, FLOW[:-3]),
    ],
)
def test_a_line_that_is_cut_or_of_another_format_does_not_parse(parser, line):
    assert parser.parse_line(line) is None


def test_a_line_in_an_export_leaves_the_year_to_the_export():
    assert "timestamp" not in parse_embedded("Mar  4 09:00:01 web sshd[12]: Bye")
    assert parse_embedded("2024-03-04 09:00:01 INFO main: started") is None


@given(st.sampled_from(ALL_LINES), st.integers(0, 120), st.integers(0, 20), st.text(max_size=5) | TEXT)
def test_no_damage_to_a_line_makes_a_parser_fail(line, at, removed, inserted):
    line = line[:at] + inserted + line[at + removed :]
    for each in LINE_FORMATS:
        record = each.parse(line)
        assert json.loads(json.dumps(record)) == record


@given(TIMES, st.integers(0, 191), FIELDS, TRIMMED)
def test_rfc_5424_is_read_back(time, priority, data, message):
    parameters = "".join(' {}="{}"'.format(key, escaped(value, '"\\]')) for key, value in data.items())
    record = syslog.parse_line(f"<{priority}>1 {time.isoformat()} web app 1 id [a@1{parameters}][b] {message}")
    assert datetime.fromisoformat(record["timestamp"]) == time
    assert (record["structured_data"], record["message"]) == ({"a@1": data, "b": {}}, message)
    assert syslog.FACILITIES.index(record["facility"]) * 8 + syslog.SEVERITIES.index(record["severity"]) == priority


@given(TIMES, TRIMMED, st.integers(2, 999))
def test_a_repeated_message_is_read_back(time, message, count):
    record = syslog.parse_line(f"{time:%b %e %H:%M:%S} web app[1]: message repeated {count} times: [ {message}]")
    assert (record["timestamp"], record["message"], record["repeat_count"]) == (f"{time:--%m-%dT%T}", message, count)


@given(TIMES, TRIMMED, TEXT.filter(lambda text: text not in ("-", '""')))
def test_an_access_line_is_read_back(time, path, agent):
    request, quoted = escaped(f"GET /{path} HTTP/1.1", '"\\'), escaped(agent, '"\\')
    record = access_log.parse_line(f'::1 - - [{time:%d/%b/%Y:%T %z}] "{request}" 200 5 "-" "{quoted}"')
    assert datetime.fromisoformat(record["timestamp"]) == time.replace(microsecond=0)
    assert (record["request_uri"], record["http_user_agent"]) == (f"/{path}", agent)


@given(TEXT, FIELDS)
def test_cef_is_read_back(name, fields):
    extension = " ".join("{}={}".format(key, escaped(value, "\\=")) for key, value in fields.items())
    record = cef.parse_line("CEF:0|a|b|1|2|{}|5|{}".format(escaped(name, "\\|"), extension))
    assert record == dict(zip(cef.HEADER, ["0", "a", "b", "1", "2", name, "5"], strict=True)) | fields


@given(FIELDS, st.sampled_from([" ", ", ", "\t", ","]))
def test_quoted_pairs_are_read_back(fields, separator):
    line = separator.join('{}="{}"'.format(key, escaped(value, '"\\')) for key, value in fields.items())
    assert key_value.parse_line(line) == fields


@given(st.lists(TEXT, min_size=1, max_size=4))
def test_the_arguments_of_a_command_are_read_back(arguments):
    def encoded(text):
        return f'"{text}"' if all("!" <= each <= "~" and each != '"' for each in text) else text.encode().hex().upper()

    pairs = " ".join(f"a{number}={encoded(text)}" for number, text in enumerate(arguments))
    assert auditd.parse_line(f"type=EXECVE {STAMP} argc=1 {pairs}")["command_line"] == " ".join(arguments)


@pytest.mark.parametrize("argument", ["msg='x'", "UID=1", "a1=x", "(a1=x"])
def test_an_argument_is_never_taken_for_a_field(argument):
    assert auditd.parse_line(f'type=EXECVE {STAMP} argc=2 a0="sh" a1="{argument}"')["a1"] == argument


@given(st.lists(st.none() | TRIMMED.filter(lambda text: text != "-"), min_size=2, max_size=4), st.sampled_from(" \t,"))
def test_a_w3c_line_is_read_back(values, separator):
    names, parser = [f"x-{number}" for number in range(len(values))], W3cParser()
    assert parser.read_directive(f"#Fields: {separator.join(names)}")
    cells = ("-" if value is None else '"{}"'.format(value.replace('"', '""')) for value in values)
    assert parser.parse_line(separator.join(cells)) == dict(zip(names, values, strict=True))


@given(st.ip_addresses(), st.integers(0, 65535))
def test_a_flow_is_read_back(address, port):
    record = vpc_flow.parse_line(FLOW.replace("192.0.2.1 ::1 40000", f"{address} ::1 {port}"))
    assert (record["srcaddr"], record["srcport"]) == (str(address), str(port))


@given(TIMES, st.lists(st.integers(-2 * 86400, 170 * 86400), max_size=12), st.integers(0, 300))
def test_a_log_keeps_its_years_with_or_without_the_first(start, steps, days_later):
    times = [start.astimezone(UTC).replace(microsecond=0)]
    for step in steps:
        times.append(times[-1] + timedelta(seconds=step))
    timeline = YearTracker()
    years = [timeline.add(f"{time:%m-%dT%T}") for time in times]
    for given_year, now in [(min(times).year, start), (None, max(times) + timedelta(days=days_later))]:
        base = timeline.base_year(given_year, now)
        assert [base + year for year in years] == [time.year for time in times]
