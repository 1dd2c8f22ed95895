import html
import json
import re
import shlex

import pytest

from fracta_strategies import profile

SSHD = "".join(
    f"Mar  3 09:0{n}:00 web sshd[1{n}]: Failed password for {user} from 192.0.2.{n} port 5100{n} ssh2\n"
    for n, user in enumerate(["ann", "ann", "<b>bob</b>"])
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FRACTA_STRATEGIES", raising=False)
    (tmp_path / "auth.log").write_text(SSHD)
    return tmp_path


def test_look_ask_and_keep_on_cloudtrail(cli, data):
    path = data / "cloudtrail/stratus_attack.jsonl.gz"
    printed = cli("profile", path, "--json")
    assert len(printed.out.encode()) <= 8192
    assert "cloudtrail-triage" in [each["name"] for each in printed.json()["strategies"]]
    sql, table = "SELECT count(*) AS n FROM t WHERE eventName = $name", f"t={path}"
    asked = cli("query", sql, "--table", table, "-p", "name=GetSecretValue", "--save", "calls", "--json")
    assert asked.json()["result"] == [{"n": 60}]
    assert cli("run", "calls", "--table", table, "-p", "name=GetPasswordData", "--json").json()["result"] == [{"n": 29}]
    assert cli("test", "calls").code == cli("validate", "calls").code == 0


def test_a_profile_counts_exactly():
    found = profile([{"ts": 1_700_000_000 + n, "a": {"b": "x" if n else "y"}, "c": n or None} for n in range(4)])
    assert found["fields"][1] == {
        "name": "a.b",
        "type": "VARCHAR",
        "nulls": 0,
        "distinct": 2,
        "top": [["x", 3], ["y", 1]],
    }
    assert found["fields"][2]["nulls"] == 0.25
    assert found["time_span"] == {"field": "ts", "first": "2023-11-14T22:13:20Z", "last": "2023-11-14T22:13:23Z"}
    assert "strategies" not in found


def test_a_wide_profile_fits_and_says_what_it_left_out(cli, folder):
    names = [f"поле{n}{'я' * 30}" for n in range(130)]
    (folder / "wide.csv").write_text("\n".join([",".join(names), *[",".join(["ю" * 200] * 130)] * 2]), encoding="utf-8")
    printed = cli("profile", "wide.csv", "--json")
    assert len(printed.out.encode()) <= 8192
    assert 0 < len(printed.json()["fields"]) == 130 - printed.json()["left_out"]["fields"]
    assert len(profile("wide.csv", fields=["поле129*"])["fields"]) == 1


def test_the_printed_command_runs_the_saved_events_query(cli):
    sql = "SELECT user, count(*) n FROM t WHERE outcome = 'failure' AND pid > 0 GROUP BY 1 ORDER BY n"
    asked = cli("query", sql, "--table", "t=auth.log", "--events", "t=authentication", "--year", 2025, "--save", "kept")
    assert asked.code == 0, asked.err
    again = cli(*shlex.split(asked.out.splitlines()[-1])[1:], "--json").json()
    assert again["result"] == [{"user": "<b>bob</b>", "n": 1}, {"user": "ann", "n": 2}]
    assert cli("query", "SELECT 1", "--save", "kept", "--json").json()["structured_error"]["code"] == "name_taken"


def test_a_streamed_answer_says_what_was_assumed(cli):
    printed = cli("query", "SELECT min(timestamp) FROM t", "--table", "t=auth.log", "--format", "csv")
    assert "have no year" in printed.err
    assert "assumed" not in printed.out


@pytest.mark.parametrize("line", ["1.0 2025-03-03T09:00:0{n}Z example.com A", "ann,192.0.2.{n},denied"])
def test_a_first_record_is_not_taken_for_a_header(cli, folder, line):
    (folder / "own.log").write_text("\n".join(line.format(n=n) for n in range(3)))
    assert "has no header" in cli("query", "FROM t", "--table", "t=own.log", "--json").json()["error"]


def test_a_pivot_table_may_have_times_and_addresses_in_its_header(cli, folder):
    (folder / "pivot.csv").write_text("host,192.0.2.1,09:00:00\nweb,3,4\n")
    assert cli("query", "SELECT count(*) AS n FROM t", "--table", "t=pivot.csv", "--json").json()["result"] == [
        {"n": 1}
    ]


def test_streamed_formats_take_every_row(cli):
    printed = cli("query", "FROM range(10001)", "--format", "jsonl")
    assert (printed.code, json.loads(printed.out.splitlines()[-1])) == (0, {"range": 10000})
    assert cli("query", "SELECT 'a|<b>' AS x_y", "--format", "markdown").out == "| x_y |\n| --- |\n| a\\|\\<b\\> |\n"


@pytest.mark.parametrize(
    "words",
    [
        ["query", "SELECT message FROM t WHERE pid > $n", "--table", "t=auth.log", "-p", "n=1"],
        ["run", "login-brute-force", "--table", "logins=auth.log"],
    ],
)
def test_a_report_has_a_chart_and_the_command_that_repeats_it(cli, folder, words):
    first = cli(*words, "--report", "out.html", "--json").json()
    page = (folder / "out.html").read_text()
    assert "<svg" in page
    assert "<b>bob" not in page
    command = html.unescape(re.search(r"fracta-strategies (?:run|query) [^<]+", page)[0])
    again = cli(*shlex.split(command)[1:], "--json").json()
    assert (again["result"], again["receipt"]["now"]) == (first["result"], first["receipt"]["now"])


def test_a_failure_is_reported_without_secrets_and_no_input_is_overwritten(cli, folder):
    assert cli("run", "no-such", "--graph", "redis://ann:hunter2@db.invalid", "--report", "out.html").code == 2
    page = (folder / "out.html").read_text()
    assert "No strategy is named" in page
    assert "hunter2" not in page
    assert cli("run", "login-brute-force", "--table", "logins=auth.log", "--report", "auth.log").code == 2
    assert (folder / "auth.log").read_text() == SSHD
