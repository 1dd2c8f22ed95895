"""`data_scan`, on the example incident."""

import shutil
from pathlib import Path

import pytest

from fracta_platform.store.governance import runs as run_history
from fracta_strategies.host import size_of
from tests.support.projects import write_project
from tests.support.runner import running_strategies
from tests.support.small_strategies import write_step

INCIDENT = Path(__file__).parents[3] / "examples/incident"
MAX_BYTES = 6000


@pytest.fixture(scope="module")
def scanner(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    shutil.copytree(INCIDENT, root / "data")
    (root / "data/logs/cut.gz").write_bytes(b"\x1f\x8b\x08" + bytes(9))
    (root / "data/many").mkdir()
    for number in range(60):
        (root / f"data/many/{'n' * 200}{number}.log").write_text(f"2025-03-11T09:00:00Z web01 cron[{number}]: ran\n")
    for name in ("a.log", ".old/b.log", ".c.log", ".DS_Store", ".fracta/d.log"):
        (path := root / "data/quiet" / name).parent.mkdir(exist_ok=True)
        path.write_text("2025-03-11T09:00:00Z web01 sshd[1]: Accepted publickey for ana from 10.0.0.1 port 1 ssh2\n")
    (root / "data/host").mkdir()
    (root / "data/host/.e.log").write_text("x")
    (root / "data/quiet/host").symlink_to("../host")
    (root / "outside.log").write_text("x")
    write_step(root / "strategies", "return 1", "requires: {tables: {t: {events: authentication}}}", name="mine")
    strategy = {"data_dirs": ["data"], "max_result_bytes": MAX_BYTES}
    with running_strategies(write_project(root, strategy=strategy, connections={"falkordb": {"enabled": False}})) as on:
        yield on


def test_the_reply_ranks_the_runs_and_the_session_has_their_findings(scanner):
    answer = scanner.json("data_scan", {"paths": ["logs"], "rules": "rules"})
    found = answer["result"]
    assert (found["verdict"], found["severity"], answer["receipt"]["partial"]) == ("findings", "high", True)
    runs = {run["strategy"]: run for run in found["runs"]}
    assert (next(iter(runs)), [name for name, run in runs.items() if "error" in run]) == ("sigma-hunt", [])
    skipped = {each.get("file") or each["strategy"]: each["code"] for each in found["skipped"]}
    assert (skipped["data/logs/cut.gz"], skipped["mine"]) == ("corrupt_file", "not_allowed")
    asked = {"session_id": answer["session_id"], "path": f"{runs['login-brute-force']['path']}.sources.0.failures"}
    assert scanner.json("strategy_result", asked)["result"] == 36


def test_many_files_fit_the_cap_and_are_all_in_the_session(scanner):
    answer = scanner.json("data_scan", {"paths": ["many"]})
    assert size_of(answer) <= MAX_BYTES
    assert (answer["result"]["verdict"], answer["result"]["files_total"]) == ("inconclusive", 60)
    assert scanner.json("strategy_result", {"session_id": answer["session_id"], "path": "files"})["total"] == 60


def test_hidden_logs_are_named_but_a_project_s_own_state_is_not(scanner):
    found = scanner.json("data_scan", {"paths": ["quiet"]})["result"]
    skipped = {each["file"]: each["code"] for each in found["skipped"] if "file" in each}
    assert skipped == {f"data/quiet/{name}": "hidden" for name in (".old", ".c.log", "host/.e.log")}
    assert (found["verdict"], "3 files hidden from the scan" in found["summary"]) == ("inconclusive", True)


@pytest.mark.parametrize("arguments", [{"paths": ["outside.log"]}, {"paths": ["logs"], "rules": "outside.log"}])
def test_only_the_data_folders_are_read(scanner, arguments):
    assert scanner.json("data_scan", arguments)["structured_error"]["code"] == "not_in_data_dirs"


def test_the_history_counts_what_a_scan_read(scanner):
    session = scanner.json("data_scan", {"paths": ["logs/auth.log"]})["session_id"]
    with scanner.store.read() as db:
        [row] = [row for row in db.execute(run_history.select()) if row.session_id == session]
    assert (row.rows, row.staged_bytes) == (42, (INCIDENT / "logs/auth.log").stat().st_size)


def test_too_many_paths_are_refused_with_a_way_out(scanner):
    assert "21 paths, and the limit is 20. Name their folder" in scanner.error("data_scan", {"paths": ["logs"] * 21})


def test_the_definition_is_small(scanner):
    assert size_of(scanner.tools("author")["data_scan"]) < 600
