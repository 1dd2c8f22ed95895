"""The example bindings for PostgreSQL, SQLite and DuckDB, against their real MCP servers."""

import csv
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

from fracta_strategies import run
from fracta_strategies.definition.discovery import LIBRARY
from fracta_strategies.testing.runner import run_case
from tests.support.postgres import running_postgres
from tests.support.projects import write_project
from tests.support.runner import running_strategies

TABLE = """CREATE TABLE sshd_logins (line BIGINT, src_ip TEXT, outcome TEXT, "user" TEXT, attempts BIGINT)"""
INSERT = "INSERT INTO sshd_logins VALUES (?, ?, ?, ?, ?)"


@pytest.fixture(scope="module")
def logins_file(data):
    return data / "auth" / "sshd_logins.csv"


@pytest.fixture(scope="module")
def logins(logins_file):
    with logins_file.open(newline="") as lines:
        rows = list(csv.DictReader(lines))
    return [
        (int(row["line"]), row["src_ip"], row["outcome"], row["user"] or None, int(row["attempts"])) for row in rows
    ]


@pytest.fixture(scope="module")
def files_answer(logins, tmp_path_factory):
    """From a file with only the columns that the databases have."""
    path = tmp_path_factory.mktemp("logins") / "logins.csv"
    with path.open("w", newline="") as lines:
        csv.writer(lines).writerows([("line", "src_ip", "outcome", "user", "attempts"), *logins])
    answer = run("login-brute-force", tables={"logins": path}).result
    assert (answer["sources"][0]["src_ip"], answer["sources"][0]["failures"]) == ("24.151.103.17", 157)
    return answer


@pytest.fixture(scope="module")
def postgres(tools, logins):
    rows = "".join("\t".join(r"\N" if cell is None else str(cell) for cell in row) + "\n" for row in logins)
    with running_postgres(tools) as server:
        server.sql(f"{TABLE};\nCOPY sshd_logins FROM stdin;\n{rows}\\.\n")
        yield server


@pytest.fixture
def sqlite_path(tmp_path, logins):
    with closing(sqlite3.connect(tmp_path / "logins.db")) as db, db:
        db.execute(TABLE)
        db.executemany(INSERT, logins)
    return str(tmp_path / "logins.db")


def duckdb_path(folder, rows):
    older = {"storage_compatibility_version": "v1.0.0"}  # The server brings its own DuckDB.
    with duckdb.connect(folder / "logins.duckdb", config=older) as db:
        db.execute(TABLE)
        db.execute(
            "INSERT INTO sshd_logins SELECT " + ", ".join(["unnest(?)"] * 5), list(map(list, zip(*rows, strict=True)))
        )
    return str(folder / "logins.duckdb")


def test_postgresql_gives_the_files_answer(run_example, postgres, files_answer):
    code, printed = run_example("postgres", "login-brute-force", DATABASE_URL=postgres.dsn())
    assert (code, printed["result"]) == (0, files_answer), printed
    assert printed["receipt"]["tables"]["logins"]["rows"] == 943


def test_a_query_that_postgresql_refuses_fails_the_run_in_its_words(run_example, edited, postgres):
    binding = edited("postgres", {"sshd_logins": "nothere"})
    code, printed = run_example("postgres", "login-brute-force", binding, DATABASE_URL=postgres.dsn())
    assert code == 1
    assert 'relation "nothere" does not exist' in printed["error"]


def test_sqlite_gives_the_files_answer(run_example, sqlite_path, files_answer):
    code, printed = run_example("sqlite", "login-brute-force", SQLITE_PATH=sqlite_path)
    assert (code, printed["result"]) == (0, files_answer), printed
    assert printed["receipt"]["tables"]["logins"]["rows"] == 943


def test_an_error_that_the_sqlite_server_sends_as_an_answer_fails_the_run(run_example, edited, sqlite_path):
    binding = edited("sqlite", {"sshd_logins": "nothere"})
    code, printed = run_example("sqlite", "login-brute-force", binding, SQLITE_PATH=sqlite_path)
    assert code == 1
    assert "no such table: nothere" in printed["error"]


def test_the_motherduck_server_gives_the_files_answer(run_example, logins, files_answer, tmp_path):
    code, printed = run_example("motherduck", "login-brute-force", DUCKDB_PATH=duckdb_path(tmp_path, logins))
    assert (code, printed["result"]) == (0, files_answer), printed


def test_the_motherduck_servers_cut_at_1024_rows_is_partial(run_example, logins, tmp_path):
    code, printed = run_example("motherduck", "login-brute-force", DUCKDB_PATH=duckdb_path(tmp_path, logins * 2))
    table = printed["receipt"]["tables"]["logins"]
    assert (code, printed["receipt"]["partial"]) == (3, True)
    assert (table["rows"], table["stop_reason"]) == (1024, "source_truncated")


def test_a_recorded_run_passes_with_its_server_gone_until_the_logic_changes(run_example, sqlite_path, tmp_path):
    strategy = shutil.copytree(LIBRARY / "security/detection/login_brute_force", tmp_path / "copy")
    case = strategy / "tests" / "live.yaml"
    assert run_example("sqlite", strategy, None, "--record", case, SQLITE_PATH=sqlite_path)[0] == 0
    Path(sqlite_path).unlink()

    assert run_case(case).failures == []
    for file in [*strategy.glob("*.py"), *strategy.glob("**/*.sql")]:
        file.write_text(file.read_text().replace("coalesce(attempts, ", "coalesce("))
    assert "result.sources[1].failures: expected 120, got 43" in run_case(case).failures


def test_one_strategy_gives_one_answer_from_two_declared_sources(tools, postgres, logins, files_answer, tmp_path):
    with closing(sqlite3.connect(tmp_path / "windows.db")) as db, db:
        db.execute("CREATE TABLE events (record, peer, code, account, times)")
        rows = [(line, ip, 4625 if outcome == "Failed" else 4624, *rest) for line, ip, outcome, *rest in logins]
        db.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)
    programs, tags = (
        tools / "data-servers/bin",
        ["event_sequence", "source_ip", "login_outcome", "user_name", "event_count"],
    )
    servers = {
        "pg": {"local": {"command": programs / "mcp-server-postgres", "args": [postgres.dsn()]}},
        "lite": {"local": {"command": programs / "mcp-server-sqlite", "args": ["--db-path", tmp_path / "windows.db"]}},
    }
    nested = "json_build_object('ip', src_ip) AS source"
    sshd = {
        "mcp_tool": "pg.query",
        "mcp_args": {"sql": f'SELECT line, {nested}, outcome, "user", attempts FROM sshd_logins'},
        "fields": dict(zip(["line", "source.ip", "outcome", "user", "attempts"], tags, strict=True)),
    }
    windows = {
        "mcp_tool": "lite.read_query",
        "mcp_args": {"query": "SELECT * FROM events"},
        "response_adapter": "python_literal",
        "fields": dict(zip(["record", "peer", "code", "account", "times"], tags, strict=True))
        | {"code": {"semantic": "login_outcome", "values": {"failure": [4625], "success": [4624]}}},
    }

    def answer(**sources):
        settings = {"mcp_servers": {"servers": servers}, "connections": {"falkordb": {"enabled": False}}}
        with running_strategies(write_project(tmp_path / "project", sources=sources, **settings)) as gateway:
            runnable = [each["name"] for each in gateway.json("strategy_list", {"runnable": True})]
            gateway.await_backends()
            answered = gateway.json("strategy_run", {"name": "login-brute-force"})
        assert ("login-brute-force" in runnable) == (answered["status"] == "complete")
        return answered.get("error") or answered["result"]

    assert answer(sshd=sshd) == answer(windows=windows) == files_answer
    assert "fits several sources: sshd, windows" in answer(sshd=sshd, windows=windows)
    assert "'sshd' has no field tagged login_outcome" in answer(sshd=sshd | {"fields": {"source.ip": "source_ip"}})
