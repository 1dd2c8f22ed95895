"""What the runner holds to from outside a run: private files in strategies, the receipt's sandbox, and the limits."""

import json
import shutil

import pytest

from fracta_platform.config.mcp_servers import McpServer
from fracta_platform.proxy.registry import Registry
from fracta_platform.runner import usage
from fracta_platform.runner.results import outcome_of, verified
from fracta_platform.runner.task_messages import RunOutcome
from fracta_strategies import RunResult
from tests.support.canaries import needs_sandbox
from tests.support.projects import write_project
from tests.support.runner import code_of, running_strategies, write_strategy
from tests.support.waiting import eventually

pytestmark = needs_sandbox
LINK = "from fracta_platform.runner.link import Link"
SETTINGS = {"strategy": {"library": False, "pool_size": 1}, "connections": {"falkordb": {"enabled": False}}}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with running_strategies(write_project(tmp_path_factory.mktemp("project"), **SETTINGS)) as gateway:
        yield gateway


@pytest.fixture(scope="module")
def with_secrets(tmp_path_factory):
    keys = {"A": {"file": "strategies/keyed/key.txt"}, "B": {"file": "strategies/hidden/.keys/key.txt"}}
    agents = {"agent_runtimes": {"keyed": {"adapter": "claude", "env": keys}}}
    with running_strategies(write_project(tmp_path_factory.mktemp("project"), agents=agents, **SETTINGS)) as gateway:
        yield gateway


def run(gateway, body, **more):
    write_strategy(gateway.project.root, "tried", body, **more)
    return gateway.json("strategy_run", {"name": "tried"})


def draft(name, body):
    contract = {"description": "Tried.", "tags": ["hunt"]}
    return {"name": name, "code": code_of(body), "contract": contract, "tests": {"one": {"expect": 1}}, "force": True}


@pytest.mark.parametrize(("name", "file"), [("keyed", "key.txt"), ("hidden", ".keys/key.txt"), ("later", "key.txt")])
def test_a_secret_in_a_strategys_folder_reaches_no_run_and_no_draft(with_secrets, name, file):
    gateway = with_secrets
    body = f"return (Path(__file__).parent / {file!r}).read_text()"
    write_strategy(gateway.project.root, name, body, files={file: "canary"})
    if name == "later":
        server = {"local": {"command": "true", "env": {"KEY": {"file": "strategies/later/key.txt"}}}}
        Registry(gateway.project, gateway.store).add({name: McpServer.model_validate(server)}, overwrite=False)
        eventually(lambda: name in gateway.backends.states())

    assert "holds a secret file" in gateway.error("strategy_create", draft(name, body))
    assert "holds a secret file" in str(gateway.call("strategy_run", {"name": name}))


@pytest.mark.parametrize("file", [".env", "other/fixtures/t.csv", "other/tests/recorded.json"])
def test_a_trial_reads_no_data_of_other_strategies(gateway, file):
    root = gateway.project.root
    write_strategy(root, "other", files={"fixtures/t.csv": "canary", "tests/recorded.json": "canary"})
    (root / "strategies/.env").write_text("canary")

    error = gateway.error("strategy_create", draft("reader", f"return open('strategies/{file}').read()"))

    assert "The sandbox lets a run" in error
    assert "canary" not in error


@pytest.mark.parametrize("site", ["gateway", "with_secrets"])
def test_a_trial_runs_another_strategy_with_its_own_files(request, site):
    gateway = request.getfixturevalue(site)
    body = "return int((Path(__file__).parent / 'data/n.txt').read_text())"
    write_strategy(gateway.project.root, "called", body, files={"data/n.txt": "1"})
    assert gateway.json("strategy_create", draft("caller", "return ctx.run_strategy('called')"))["tests_passed"] == 1


@pytest.mark.parametrize("rows", [1, 100_000], ids=["small", "shortened"])
def test_the_runner_names_the_sandbox(gateway, rows):
    top = "from fracta_platform.runner.sandbox.state import Sandbox; Sandbox.name = 'none'"
    assert run(gateway, f"return list(range({rows}))", top=top)["receipt"]["sandbox"] == "confined"


def test_the_stored_result_names_it_too():
    outcome = outcome_of(
        RunResult(strategy="a", version="1", result=list(range(9999)), receipt={"partial": False}), "id", 5000
    )
    stored = RunOutcome.model_validate_json(verified(outcome.encoded(), "confined", 5000)).full_result
    assert json.loads(stored)["receipt"]["sandbox"] == "confined"


@pytest.mark.parametrize(
    "sent", ["b'nonsense'", """b'{"metrics": {}, "answer": {"receipt": {}, "result": "' + b'x' * 10**6 + b'"}}'"""]
)
def test_an_answer_that_the_strategy_made_is_checked(gateway, sent):
    answer = run(gateway, f"Link.current.send(b'+' + {sent})", top=LINK)
    assert answer["structured_error"]["code"] == "run_crashed"


@pytest.mark.parametrize("before", ["", "Link.current._channel.send(bytes(1))"], ids=["", "in mid-frame"])
def test_a_run_with_too_many_processes_is_stopped(gateway, monkeypatch, before):
    monkeypatch.setattr(usage, "MAX_THREADS", 30)
    body = f"{before}\n[child.wait() for child in [subprocess.Popen(['sleep', '20']) for _ in range(31)]]"
    answer = run(gateway, body, top=f"import subprocess; {LINK}")
    assert answer["structured_error"]["code"] == "too_many_processes"


def test_a_run_is_stopped_before_it_fills_the_disk(gateway, monkeypatch, tmp_path):
    monkeypatch.setattr(usage, "RESERVED_DISK_BYTES", 2 * shutil.disk_usage(tmp_path).total)
    body = """
with open(os.environ["TMPDIR"] + "/large", "wb") as file:
    for _ in range(10):
        os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, 50 * 10**6)
        time.sleep(0.2)
"""
    assert run(gateway, body)["structured_error"]["code"] == "disk_full"
