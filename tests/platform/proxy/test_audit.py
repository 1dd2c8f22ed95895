import anyio
import pytest
from prometheus_client import CollectorRegistry
from prometheus_client.parser import text_string_to_metric_families

from fracta_platform.apps.gateway import monitoring
from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Kind, Role
from fracta_platform.errors import UnavailableError
from fracta_platform.proxy import audit
from fracta_platform.proxy.audit import Audit
from fracta_platform.store.audit import latest_calls
from tests.support.gateway import running_gateway
from tests.support.projects import write_project
from tests.support.scripted_server import scripted
from tests.support.waiting import eventually

DANA = Caller("dana", Role.AGENT, Kind.PERSON, "person:dana")
OUTCOMES = {
    "siem.echo": "ok",
    "siem.quota": "error",
    "siem.delete": "denied",
    "siem.absent": "unknown",
    "broken.any": "unavailable",
}


@pytest.fixture
def project(tmp_path):
    tools = {"echo": {"echo": True}, "quota": {"fail": "quota exceeded"}, "delete": {"text": "deleted"}}
    siem = {"local": scripted(tmp_path / "siem", tools), "tool_policy": {"deny": ["delete"]}}
    servers = {"siem": siem, "broken": {"local": {"command": "no-such-program"}}}
    return write_project(tmp_path / "project", mcp_servers={"servers": servers})


@pytest.fixture
def gateway(project, store):
    with running_gateway(project, [monitoring]) as running:
        running.await_backends("siem")
        for tool in OUTCOMES:
            running.call(tool, {"query": "synthetic-argument"}, "agent")
        yield running


def record(log, *tools):
    async def calls():
        for tool in tools:
            with log.call(DANA, tool):
                pass

    anyio.run(calls)


def recorded(store):
    with store.read() as db:
        return [call["tool"] for call in latest_calls(db, 100, 0)]


def test_every_call_is_recorded_with_its_outcome_and_without_its_arguments(gateway, control_plane, cli, project):
    eventually(lambda: len(recorded(gateway.store)) == len(OUTCOMES))
    calls = cli("audit", "--json").json()
    assert [(call["tool"], call["outcome"]) for call in calls] == list(OUTCOMES.items())[::-1]
    assert all((call["caller"], call["role"]) == ("local-agent", "agent") and call["bytes"] for call in calls)
    assert not any(b"synthetic-argument" in path.read_bytes() for path in project.state_dir.glob("state.db*"))
    assert [call["tool"] for call in cli("audit", "--outcome", "denied", "--since", "1h", "--json").json()] == [
        "siem.delete"
    ]
    assert cli("audit", "--caller", "dana", "--json").json() == []
    assert "siem.quota" in cli("audit", "--tool", "siem.quota").out
    assert "since" in cli("audit", "--since", "lately").err


def test_metrics_count_calls_and_name_no_tool_that_a_caller_made_up(gateway):
    text = gateway.http.get("/metrics", headers=gateway.headers("agent")).text
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    values = {(sample.name, *sample.labels.values()): sample.value for sample in samples}
    assert values["fracta_tool_calls_total", "ok", "siem.echo"] == 1
    assert values["fracta_tool_calls_total", "unknown", ""] == 1
    assert (values["fracta_backend_up", "siem"], values["fracta_backend_up", "broken"]) == (1, 0)
    assert "absent" not in text


def test_rows_expire(store, clock):
    log = Audit(store, CollectorRegistry())
    record(log, "old")
    clock.advance(audit.KEPT_SECONDS + 1)
    record(log, "new")
    log.write()
    log.expire()
    assert recorded(store) == ["new"]


def test_rows_wait_while_the_store_is_away_and_those_given_up_are_counted(store, monkeypatch):
    def away(*_):
        raise UnavailableError("away")

    metrics = CollectorRegistry()
    log = Audit(store, metrics)
    with monkeypatch.context() as patched:
        patched.setattr(audit, "MAX_WAITING", 2)
        patched.setattr(audit, "add_calls", away)
        record(log, "first", "second", "third")
        with pytest.raises(UnavailableError):
            log.write()
    log.write()
    assert recorded(store) == ["second", "first"]
    assert metrics.get_sample_value("fracta_audit_dropped_total") == 1
