"""Logs that only need the right reader."""

from pathlib import Path

from fracta_strategies import run
from tests.sdk.staging.staging import stage_location

CASES = Path(__file__).parent


def sources(name, **options):
    done = run("login-brute-force", tables={"logins": CASES / name}, **options)
    assert done.status == "complete", done.error
    return done.result["sources"]


def test_a_byte_order_mark_names_the_encoding():
    [source] = sources("windows_utf16.csv")
    assert (source["src_ip"], source["failures"]) == ("203.0.113.7", 12)


def test_an_iis_log_is_read_by_its_fields():
    fields = {"logins.src_ip": "c-ip", "logins.user": "cs-username", "logins.outcome": "sc-status"}
    [source] = sources("iis.log", map=fields, params={"failure_values": ["401"], "success_values": ["200"]})
    assert (source["src_ip"], source["failures"]) == ("203.0.113.7", 12)
    assert source["first_failure"] == "2024-03-14T09:00:00Z"


def test_the_first_line_of_an_access_log_is_no_header():
    staged = stage_location(CASES / "access.log")
    rows = [dict(zip(staged.types, row, strict=True)) for row in staged.rows]
    assert [row["remote_addr"] for row in rows] == ["192.0.2.1", "192.0.2.2", "192.0.2.2"]
    assert (rows[0]["request_uri"], rows[0]["status"], rows[0]["http_user_agent"]) == ("/a", 200, "curl/8")


def test_every_line_of_a_real_auth_log_is_read(data):
    staged = stage_location(data / "auth/auth.log", {"message": "VARCHAR", "repeat_count": "INTEGER"})
    assert (staged.receipt.rows, staged.receipt.unparsed) == (7121, 0)
    assert sum(count for message, count in staged.rows if message.startswith("Failed ") and " port " in message) == 1042
