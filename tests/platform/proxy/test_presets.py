import json
import time

from starlette.responses import Response

from tests.sdk.staging.fetch.known_servers import KnownServers
from tests.support import http_backend
from tests.support.gateway import running_gateway
from tests.support.http_backend import HttpBackend
from tests.support.projects import write_project
from tests.support.runner import running_strategies, write_strategy
from tests.support.scripted_server import scripted

LAKE_TOOLS = ("lake_query", "get_query_status", "get_query_results")


def test_a_preset_says_which_tools_of_a_registered_server_only_read(control_plane, cli, store, project, tmp_path):
    server = scripted(tmp_path / "db", {name: {"text": "[]"} for name in ("read_query", "write_query")})
    command = ["--", server["command"], *server["args"]]
    assert "Did you mean 'sqlite'?" in cli("registry", "add", "db", "--preset", "sqllite", *command).err
    assert cli("registry", "add", "db", "--preset", "sqlite", *command).code == 0
    with running_gateway(project, []) as gateway:
        gateway.await_backends("db")
        backends = gateway.backends
        assert {tool.name: backends.is_read_only(tool) for tool in backends.offered()} == {
            "read_query": True,
            "write_query": False,
        }


def test_a_source_runs_its_presets_job_through_the_gateway_and_waits_when_told_to(tmp_path, monkeypatch):
    lake, refusals, times = KnownServers(), [], []

    def answer_as(name):
        async def answer(_, arguments):
            times.append(time.monotonic())
            if len(times) == 1:
                refusals.append(Response(status_code=429, headers={"Retry-After": "1"}))
            return {"content": lake.call(f"lake.{name}", arguments, 1).content}

        return {"answer": answer}

    def throttled(app, inner=http_backend._without_discovery):
        served = inner(app)
        return lambda scope, *rest: (refusals.pop() if refusals else served)(scope, *rest)

    monkeypatch.setattr(http_backend, "_without_discovery", throttled)
    source = {"preset": "cloudtrail", "mcp_tool": "lake.lake_query", "mcp_args": {"sql": "SELECT n FROM t"}}
    table = {"columns": {"n": {"type": "BIGINT", "semantic": "event_sequence"}}}
    with HttpBackend({name: answer_as(name) for name in LAKE_TOOLS}).running() as backend:
        settings = {
            "mcp_servers": {"servers": {"lake": backend.entry}},
            "connections": {"falkordb": {"enabled": False}},
        }
        project = write_project(tmp_path, sources={"lake": source | {"fields": {"n": "event_sequence"}}}, **settings)
        body = 'return ctx.rows("SELECT count(DISTINCT n) AS n FROM events")'
        write_strategy(tmp_path, "count", body, requires={"tables": {"events": table}})
        with running_strategies(project) as gateway:
            gateway.await_backends("lake")
            answered = gateway.json("strategy_run", {"name": "count"})
    assert (answered.get("result"), answered["receipt"]["partial"]) == ([{"n": 250}], False), json.dumps(answered)
    assert times[1] - times[0] >= 1
