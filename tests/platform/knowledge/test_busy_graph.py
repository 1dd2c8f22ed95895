"""What callers see while the graph is slow."""

import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Kind, Role
from fracta_platform.knowledge import service, sources
from fracta_platform.knowledge.connection import GraphConnector
from fracta_platform.knowledge.service import GraphService
from fracta_strategies.connections.graph import client
from fracta_strategies.connections.graph.client import GraphConnectionError, UnknownOutcomeError
from fracta_strategies.connections.graph.opener import open_graph
from tests.platform.knowledge.gateways import graph_gateway
from tests.support.waiting import PATIENCE, eventually


def test_a_write_that_gets_no_answer_is_not_called_failed(graph_url, tmp_path, monkeypatch):
    monkeypatch.setattr(client, "REPLY_MARGIN_SECONDS", 0.3)
    with open_graph(tmp_path / "graph", timeout=0.5) as graph:
        graph.client.execute_command("CLIENT", "PAUSE", 5000, "WRITE")
        with pytest.raises(UnknownOutcomeError, match="outcome is unknown") as raised:
            graph.query("CREATE (:Late)")
        graph.client.execute_command("CLIENT", "UNPAUSE")
    assert raised.value.category != "transient"

    with pytest.raises(GraphConnectionError, match="Cannot reach"):
        graph.query("CREATE (:NeverSent)")


def test_a_write_that_waited_too_long_is_never_run(project, store, graph, monkeypatch):
    started, finish, real_write = threading.Event(), threading.Event(), service.guarded_write

    def slow_write(*arguments):
        started.set()
        finish.wait(PATIENCE)
        return real_write(*arguments)

    monkeypatch.setattr(service, "guarded_write", slow_write)
    monkeypatch.setattr(service, "MAX_WAIT_SECONDS", 0.2)
    with graph_gateway(project) as gateway, ThreadPoolExecutor() as pool:
        first = pool.submit(gateway.json, "graph_update", {"cypher": "CREATE (:First)"})
        assert started.wait(PATIENCE)
        assert "was not run" in gateway.error("graph_update", {"cypher": "CREATE (:Second)"})
        finish.set()
        first.result()
        gateway.json("graph_update", {"cypher": "CREATE (:Third)"})

    assert graph.ro_query("MATCH (n) RETURN labels(n)[0]").result_set == [["First"], ["Third"]]


def test_one_callers_backlog_does_not_go_before_anothers_query(project):
    class NoInventory:
        async def catch_up(self):
            pass

    order, finish = [], threading.Semaphore(0)

    async def ask(graphs, name):
        caller = Caller(name, Role.AGENT, Kind.LOCAL, name)
        await graphs.read(caller, lambda _: (order.append(name), finish.acquire(timeout=PATIENCE)))

    async def main(graphs):
        async with anyio.create_task_group() as tasks:
            for name in ["busy"] * 6 + ["other"]:
                tasks.start_soon(ask, graphs, name)
            for started in (service.READ_SLOTS, service.READ_SLOTS + 1):
                await anyio.to_thread.run_sync(eventually, lambda count=started: len(order) == count)
                finish.release()
            finish.release(7)

    anyio.run(main, GraphService(project, NoInventory()))

    assert order.index("other") == service.READ_SLOTS


def test_resolving_strategies_does_not_wait_for_a_busy_graph(project, monkeypatch):
    answer, asked = threading.Event(), []

    def slow_sources(_):
        asked.append(1)
        answer.wait(PATIENCE)
        return ["described"]

    monkeypatch.setattr(sources, "written_sources", slow_sources)
    monkeypatch.setattr(sources, "SOURCES_WAIT_SECONDS", 0.05)
    with GraphConnector(project) as connector:
        reader = sources.GraphSourceReader(connector)
        assert [reader.read() for _ in range(3)] == [[], [], []]
        assert len(asked) <= 1
        answer.set()
        eventually(lambda: reader.read() == ["described"])
        answer.clear()
        assert reader.read() == ["described"]
        answer.set()
