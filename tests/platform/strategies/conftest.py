"""One gateway and one runner for all of these tests. Each test has only its own strategies on disk."""

import shutil

import pytest

from tests.support.projects import write_project
from tests.support.runner import running_strategies, write_strategy
from tests.support.scripted_server import scripted

SECRET = "synthetic-backend-secret"


@pytest.fixture(scope="package")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    tools = {"search": {"rows": 250, "cap": 100}, "echo": {"echo": True}, "stuck": {"hang": True}}
    local = scripted(root / "server", {**tools, "wipe": {"json": [{"n": 1}]}}) | {"env": {"KEY": "${BACKEND_KEY}"}}
    strategy = {"library": False, "gateway_access": True, "data_dirs": ["logs"], "bindings_dir": "bindings"}
    strategy["sandbox"] = "off"  # Many of these runs signal to their test through files.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BACKEND_KEY", SECRET)
        patch.setenv("UNLISTED", "set")
        patch.setenv("LISTED", "set")
        yield write_project(
            root,
            mcp_servers={"servers": {"logs": {"local": local, "tool_policy": {"deny": ["wipe"]}}}},
            strategy=strategy | {"pool_size": 2, "memory_limit": "100MB", "max_result_bytes": 4096, "env": ["LISTED"]},
            runtime={"staging_dir": "scratch"},
            connections={"falkordb": {"enabled": False}},
        )


@pytest.fixture(scope="package")
def gateway(project):
    with running_strategies(project) as running:
        running.await_backends()
        yield running


@pytest.fixture(autouse=True)
def write(project):
    yield lambda *given, **more: write_strategy(project.root, *given, **more)
    for folder in ("strategies", "bindings"):
        shutil.rmtree(project.root / folder, ignore_errors=True)
    (project.root / "strategies").mkdir()


@pytest.fixture
def run(gateway):
    return lambda name="", who="agent", **more: gateway.json("strategy_run", {"name": name, **more}, who)
