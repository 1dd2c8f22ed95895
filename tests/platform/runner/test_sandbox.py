"""What a confined run can and cannot do. tests/integration/sandbox has the controls, other users and older kernels."""

import json
import os
from contextlib import ExitStack
from datetime import datetime

import pytest

from fracta_strategies import discover, run
from fracta_strategies.definition.discovery import LIBRARY
from tests.support.canaries import (
    ACTIONS,
    SETTINGS,
    act,
    assert_refused,
    canaries,
    needs_sandbox,
    write_canary_strategy,
)
from tests.support.projects import write_project
from tests.support.runner import code_of, running_strategies, write_strategy
from tests.support.scripted_server import scripted
from tests.support.waiting import eventually

pytestmark = needs_sandbox
TABLE = {"tables": {"t": {"columns": {"n": {"type": "BIGINT"}}}}}
COUNT = "return ctx.rows('SELECT count(*) AS n FROM t')[0]['n']"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root, outside = tmp_path_factory.mktemp("project"), tmp_path_factory.mktemp("outside")
    strategy = {"library": True, "gateway_access": True, "data_dirs": [".", str(LIBRARY)], "memory_limit": "100MB"}
    project = write_project(
        root,
        **SETTINGS | {"strategy": SETTINGS["strategy"] | strategy | {"max_result_bytes": 10**6}},
        connections={"falkordb": {"enabled": False}},
        mcp_servers={"servers": {"logs": {"local": scripted(outside / "server", {"search": {"rows": 30}})}}},
    )
    (root / "helper.py").write_text("VALUE = 7")
    with ExitStack() as stack:
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("PYTHONPATH", str(root))
        given = stack.enter_context(canaries(project, outside))
        gateway = stack.enter_context(running_strategies(project))
        gateway.await_backends()
        yield gateway, given


@pytest.fixture
def gateway(site):
    return site[0]


@pytest.fixture
def root(gateway):
    return gateway.project.root


@pytest.mark.parametrize("action", ACTIONS)
def test_a_run_is_refused_and_told_why(site, action):
    gateway, given = site
    assert_refused(act(gateway, ACTIONS[action], given))


@pytest.mark.parametrize(
    "action",
    [
        "import helper; assert helper.VALUE == 7",
        "import pandas, pyarrow; assert pyarrow.table(pandas.DataFrame({'a': [1]})).num_rows == 1",
        "import zoneinfo, mimetypes, getpass; zoneinfo.ZoneInfo('Asia/Tokyo'); mimetypes.guess_type('a.csv')",
        "(mark := Path(os.environ['TMPDIR'], 'mark')).touch(); mark.touch(); assert mark.exists()",
        "subprocess.run('cd $TMPDIR && touch a && mkdir b && mv a b && cp b/a c && rm -r b c', shell=True, check=True)",
        "import sqlite3; sqlite3.connect(os.environ['TMPDIR'] + '/db').execute('CREATE TABLE t (a)')",
        "import asyncio; asyncio.run(asyncio.to_thread(int))",
        "import shutil, tempfile; shutil.copy2(__file__, tempfile.mkdtemp())",
        "assert subprocess.check_output('echo b | tr b c 2>/dev/null', shell=True) == b'c\\n'",
        "assert len(ctx.mcp.call_tool('logs.search', {})) > 0",
    ],
)
def test_ordinary_code_works(gateway, action):
    answer = act(gateway, action)
    assert (answer["result"], answer["receipt"]["sandbox"]) == ("done", "confined"), answer


def test_a_refusal_that_python_hides_is_a_warning(site):
    gateway, given = site
    answer = act(gateway, "import glob; result = glob.glob(folder + '/*')", given)
    assert answer["result"] == []
    assert "canary asks for external access, and ran confined" in answer["warnings"][0]
    assert f"refused to list {given['folder']}" in answer["warnings"][1]


def test_duckdb_spills_to_disk(gateway):
    action = """
ctx.duckdb.execute("CREATE TABLE big AS SELECT i, i * 7919 AS j, hash(i) AS h FROM range(6000000) AS t(i)")
result = ctx.rows("SELECT sum(size) AS n FROM duckdb_temporary_files()")[0]["n"]
"""
    assert act(gateway, action)["result"] > 10**6


def test_inputs_are_read_from_a_root_that_cannot_be_listed(gateway, root):
    (root / "days/a").mkdir(parents=True)
    for name in ("day1.csv", "day[2].csv", "days/a/3.csv"):
        (root / name).write_text("n\n1\n2\n")
    write_strategy(root, "count", COUNT, requires=TABLE)

    for location, rows in {"day1.csv": 2, "day[2].csv": 2, "day*.csv": 4, "days": 2, "day*/**/*.csv": 2}.items():
        answer = gateway.json("strategy_run", {"name": "count", "tables": {"t": location}})
        assert answer["result"] == rows, answer


def test_a_private_file_is_no_input_under_any_name(gateway, root, tmp_path):
    write_strategy(root, "count", COUNT, requires=TABLE)
    (root / "soft.csv").symlink_to("key.txt")
    os.link(root / ".fracta/canary", root / "hard.csv")

    for location in (
        "fracta.yaml",
        ".fracta",
        ".fracta/canary",
        "key.txt",
        "k*.txt",
        str(root),
        "soft.csv",
        "hard.csv",
    ):
        answer = gateway.json("strategy_run", {"name": "count", "tables": {"t": location}})
        assert answer["structured_error"]["code"] == "not_in_data_dirs", location


def test_a_secret_file_of_a_server_that_was_added_later_is_no_input(gateway, root):
    from fracta_platform.config.mcp_servers import McpServer
    from fracta_platform.proxy.registry import Registry

    (root / "later.csv").write_text("n\n1\n")
    write_strategy(root, "count", COUNT, requires=TABLE)
    arguments = {"name": "count", "tables": {"t": "later.csv"}}
    assert gateway.json("strategy_run", arguments)["result"] == 1

    server = McpServer.model_validate({"local": {"command": "true", "env": {"KEY": {"file": "later.csv"}}}})
    Registry(gateway.project, gateway.store).add({"later": server}, overwrite=False)
    eventually(lambda: "later" in gateway.backends.states())

    assert gateway.json("strategy_run", arguments)["structured_error"]["code"] == "not_in_data_dirs"


@pytest.mark.parametrize("top", [False, True], ids=["in a step", "on import"])
def test_a_trial_is_confined(site, top):
    gateway, given = site
    line = f"open({given['folder'] + '/from-a-trial'!r}, 'w')"
    code = code_of("return 'done'", top=line) if top else code_of(f"{line}\nreturn 'done'")
    draft = {
        "name": "tried",
        "code": code,
        "contract": {"description": "Tried.", "tags": ["hunt"]},
        "tests": {"one": {"expect": "done"}},
    }

    assert "The sandbox lets a run" in gateway.error("strategy_create", draft)
    assert not os.path.exists(given["folder"] + "/from-a-trial")  # noqa: PTH110


@pytest.mark.parametrize(
    "strategy",
    [each for each in discover(LIBRARY) if (each.directory / "fixtures").is_dir()],
    ids=lambda each: each.name,
)
def test_a_shipped_strategy_gives_the_same_answer_confined(gateway, strategy):
    tables = {path.stem: str(path) for path in (strategy.directory / "fixtures").iterdir()}
    answer = gateway.json("strategy_run", {"name": strategy.name, "tables": tables})
    expected = run(strategy.directory, tables=tables, now=datetime.fromisoformat(answer["receipt"]["now"]))

    assert (answer["status"], answer["receipt"]["sandbox"]) == ("complete", "confined"), answer
    assert (answer["result"], answer.get("warnings", [])) == (expected.result, expected.warnings)


@pytest.fixture(scope="module")
def granted(site):
    """Runs an action in a strategy that an operator has granted external access."""
    gateway, given = site
    write_canary_strategy(gateway.project.root, "granted")
    gateway.json("strategy_promote", {"name": "granted"})
    return lambda action: act(gateway, action, given, name="granted")


@pytest.mark.parametrize("action", ["read", "list", "write", "create", "tcp", "udp", "child process", "repeated sql"])
def test_external_access_opens_files_and_the_network(granted, action):
    answer = granted(ACTIONS[action])
    assert (answer["status"], answer["receipt"]["sandbox"]) == ("complete", "external_access"), answer


@pytest.mark.parametrize(
    "action",
    [
        "read fracta.yaml",
        "read the state folder",
        "list the state folder",
        "read a secret file",
        "change a strategy",
        "unix socket",
        "datagram pair",
        "signal",
        "environment of a process",
    ],
)
def test_external_access_does_not_open_the_platform(granted, action):
    assert "Even with external access" in granted(ACTIONS[action])["error"]


def test_external_access_is_inherited_neither_way(site, root, granted):
    gateway, given = site
    params = {"action": ACTIONS["read"], "given": json.dumps(given)}

    assert_refused(act(gateway, f"ctx.run_strategy('granted', {params})"))
    answer = granted(f"ctx.run_strategy('canary', {params})")
    assert (answer["receipt"]["sandbox"], answer["receipt"]["calls"][0]["sandbox"]) == ("external_access", "confined")
    assert "The sandbox lets a run" in answer["error"]
    assert "Even with" not in answer["error"]


def test_a_strategy_in_a_process_of_its_own_gets_tables_fetches_and_calls_others(root, granted):
    source = {"mcp_tool": "logs.search", "items_path": "rows", "pagination": {"mode": "offset"}}
    write_strategy(root, "fetching", COUNT, requires=TABLE, binding={"source_bindings": {"t": source}})
    body = "return [ctx.rows('FROM passed'), ctx.params['since'].year, ctx.run_strategy('fetching')]"
    write_strategy(root, "middle", body, requires={"tables": {"passed": {}}}, params={"since": {"type": "datetime"}})
    action = """
ctx.stage("mine", [{"n": 1, "tags": ["a"]}])
result = ctx.run_strategy("middle", {"since": ctx.now.replace(year=2020, day=1)}, tables={"passed": "mine"})
"""
    answer = granted(action)
    assert answer["result"] == [[{"n": 1, "tags": ["a"]}], 2020, 30], answer


def test_a_cycle_is_found_across_processes(root, granted):
    write_strategy(root, "back", "return ctx.run_strategy('granted')")
    assert "cycle: granted -> back -> granted" in granted("ctx.run_strategy('back')")["error"]


def test_sigma_rules_are_cached_where_a_run_can_neither_read_nor_write(gateway, root):
    cache = root / ".fracta/cache/sigma-rules.json"
    tables = {"rules": {"sigma": "rules", "columns": {"path": {}, "text": {}}}}
    arguments = {"tables": {"rules": str(LIBRARY / "security/hunt/sigma_hunt/fixtures/rules.yml")}}
    for mode in ("r", "w"):
        write_strategy(root, f"opens-{mode}", f"open({str(cache)!r}, {mode!r})", requires={"tables": tables})

        assert "PermissionError" in gateway.json("strategy_run", {"name": f"opens-{mode}", **arguments})["error"]
        assert "Shadow copies deleted" in cache.read_text()
