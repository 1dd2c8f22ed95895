"""Two gateways, two control planes and two Celery workers, which share PostgreSQL, Redis and FalkorDB but no folder."""

import itertools
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass

import pytest
from redis import Redis

from fracta_platform.auth import tokens
from fracta_platform.config.roles import Role
from fracta_platform.store.database import open_store
from fracta_strategies import FractaError
from fracta_strategies.connections.graph.embedded import embedded_server
from tests.integration.cluster.services import running_redis, running_services, tools_at
from tests.support.canaries import assert_refused, needs_sandbox
from tests.support.projects import write_project
from tests.support.runner import GATED, write_strategy
from tests.support.scripted_server import scripted
from tests.support.swarm import Api, swarm_project, until
from tests.support.waiting import eventually

NUMBERS = {"events": {"columns": {"n": {"type": "BIGINT"}}}}
SUM = sum(range(30))
MARKING = """
ctx.graph.query("CREATE (:Ran {n: $n})", ctx.params)
return [ctx.params["n"], ctx.rows("SELECT sum(n) AS n FROM events")[0]["n"]]
"""
HELD = "Path(ctx.params['file']).open('a').write(f'{os.getpid()} ')\ntime.sleep(600)"


@dataclass
class Cluster:
    gateways: list
    workers: list
    apis: list
    calls: list

    def write(self, *given, **more):
        for gateway in self.gateways:
            write_strategy(gateway.project.root, *given, **more)

    def write_granted(self, name, body, **more):
        """A strategy that may write to its test's folder."""
        self.write(name, body, requires={"external_access": True}, **more)
        self.calls[0]("strategy_promote", name=name)


@pytest.fixture(scope="module")
def cluster(tools, postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with ExitStack() as stack:
        strategy = {"executor": "celery", "broker_url": stack.enter_context(running_redis(tools, folder))}
        shared = {
            "runtime": {"state": {"driver": "postgres", "postgres": {"dsn": postgres.new_database()}}},
            "connections": {"falkordb": {"url": stack.enter_context(embedded_server(folder / "graph"))}},
            "mcp_servers": {"servers": {"logs": {"local": scripted(folder / "logs", {"search": {"rows": 30}})}}},
            "strategy": strategy | {"pool_size": 2, "library": False},
            "reaper": {"max_concurrent": 3},
        }
        sites = [swarm_project(folder / name, **shared) for name in "ab"]
        wanted = [(part, site) for part in ("gateway", "runner", "control-plane") for site in sites]
        wanted += [("worker", write_project(folder / name, strategy=shared["strategy"])) for name in "cd"]
        services = stack.enter_context(running_services(*wanted))
        with open_store(sites[0]) as store:
            token = tokens.create_token(store, "dana", Role.OPERATOR)
        apis, calls = [Api(site, token) for site in sites], [tools_at(site, token) for site in sites]
        cluster = Cluster(services[:2], services[-2:], apis, calls)
        source = {"mcp_tool": "logs.search", "items_path": "rows", "pagination": {"mode": "offset"}}
        for name in ("marking", "restarting"):
            cluster.write(
                name,
                MARKING,
                params={"n": {"type": "int"}},
                requires={"graph": True, "tables": NUMBERS},
                binding={"source_bindings": {"events": source}},
            )
        yield cluster


def outcome(call, name, n):
    """right; retryable: said so, or the gateway did not answer; or unknown: a graph write was cut off."""
    try:
        answer = call("strategy_run", name=name, params={"n": n})
        while answer["status"] in ("staging", "executing"):
            answer = call("strategy_run", session_id=answer["session_id"])
    except FractaError as error:
        if error.category != "transient" and "cannot be used just now" not in str(error):
            raise
        return "retryable"
    if answer["status"] == "error":
        if "The outcome is unknown" in answer["error"]:
            return "unknown"
        assert answer["structured_error"]["retryable"], answer
        return "retryable"
    assert (answer["result"], answer["receipt"]["partial"]) == ([n, SUM], False)
    return "right"


def test_a_session_begun_on_one_gateway_goes_on_at_the_other(cluster):
    binding = {"source_bindings": {"events": {"fetch_mode": "mcp"}}}
    cluster.write("by-agent", "return ctx.rows('FROM events')", requires={"tables": NUMBERS}, binding=binding)
    first, second = cluster.calls
    session = first("strategy_run", name="by-agent")["session_id"]
    second("strategy_stage", session_id=session, table="events", data=[{"n": 7}])
    answer = second("strategy_run", session_id=session)
    assert (answer["result"], first("strategy_run", session_id=session)) == ([{"n": 7}], answer)


def test_the_cap_on_agents_holds_across_control_planes(cluster, tmp_path):
    script = f"echo + >> {tmp_path}/tally; {until(tmp_path / 'go')}; sleep 0.2; echo - >> {tmp_path}/tally"
    with ThreadPoolExecutor(12) as pool:
        list(pool.map(lambda n: cluster.apis[n % 2].spawn(f"agent-{n}", script), range(12)))
    eventually(lambda: (tmp_path / "tally").exists() and (tmp_path / "tally").read_text().count("+") == 3)
    (tmp_path / "go").touch()
    assert {cluster.apis[0].ended(f"agent-{n}")["status"] for n in range(12)} == {"completed"}
    changes = [1 if mark == "+" else -1 for mark in (tmp_path / "tally").read_text().split()]
    assert (len(changes), max(itertools.accumulate(changes))) == (24, 3)


def test_a_callers_only_run_goes_ahead_of_anothers_backlog(cluster, tmp_path):
    cluster.write_granted("gated", GATED, params={"folder": {}, "n": {"type": "int"}})
    cluster.write("trivial")
    project = cluster.gateways[0].project
    other = tools_at(project, cluster.apis[0].person("erin", "agent").token)
    with Redis.from_url(project.config.strategy.broker_url) as redis, ThreadPoolExecutor(8) as pool:

        def queued():
            return sum(map(redis.llen, redis.keys("fracta-runs*")))

        try:
            for n in range(7):
                pool.submit(cluster.calls[0], "strategy_run", name="gated", params={"folder": str(tmp_path), "n": n})
                eventually(lambda n=n: (tmp_path / f"began-{n}").exists() if n < 4 else queued() == n - 3)
            trivial = pool.submit(other, "strategy_run", name="trivial")
            eventually(lambda: queued() == 4)
            (tmp_path / "end-0").touch()
            assert trivial.result()["result"] == 1
            assert not (tmp_path / "began-5").exists()
        finally:
            for n in range(7):
                (tmp_path / f"end-{n}").touch()


def test_200_runs_are_right_or_retryable_while_a_worker_and_a_gateway_are_killed(cluster):
    def run(n):
        if n == 50:
            cluster.workers[0].kill()
        if n == 100:
            cluster.gateways[0].kill()
        return outcome(cluster.calls[1 if n > 110 else n % 2], "marking", n)

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(run, range(200)))
    for service in (cluster.workers[0], cluster.gateways[0]):
        service.start()
        service.await_ready()

    right = {n for n, each in enumerate(outcomes) if each == "right"}
    assert 170 <= len(right) < 200
    ran = cluster.calls[1]("graph_query", cypher="MATCH (r:Ran) RETURN collect(r.n) AS ns")["rows"][0]["ns"]
    assert (right <= set(ran), set(Counter(ran).values())) == (True, {1})
    runs = cluster.apis[1].ok("GET", "/runs", strategy="marking", limit=1000)
    successes = sum(run["outcome"] == "success" for run in runs)
    assert len({run["session_id"] for run in runs}) == len(runs)
    assert len(right) <= successes <= len(ran)
    assert cluster.calls[0]("strategy_describe", name="marking")["run_count"] == successes


@needs_sandbox
def test_a_worker_confines_its_runs(cluster, tmp_path):
    (tmp_path / "canary").touch()
    cluster.write("prying", f"return open({str(tmp_path / 'canary')!r}).read()")
    assert_refused(cluster.calls[0]("strategy_run", name="prying"))


def test_a_run_whose_worker_dies_is_a_retryable_error_and_is_not_run_again(cluster, tmp_path):
    cluster.write_granted("held", HELD, params={"file": {}})
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(cluster.calls[0], "strategy_run", name="held", params={"file": str(tmp_path / "pids")})
        eventually(lambda: (tmp_path / "pids").exists() and (tmp_path / "pids").read_text())
        for worker in cluster.workers:
            worker.kill()
            worker.start()
        answer = asked.result()
    assert (answer["structured_error"]["retryable"], "its worker stopped" in answer["error"]) == (True, True)
    assert outcome(cluster.calls[0], "marking", 1000) == "right"
    assert len((tmp_path / "pids").read_text().split()) == 1


def test_the_platform_recovers_unaided_when_postgresql_restarts_under_load(cluster, postgres):
    numbers, outcomes, done = itertools.count(2000), [], threading.Event()

    def load(call):
        while not done.wait(0.05):
            outcomes.append(outcome(call, "restarting", next(numbers)))

    with ThreadPoolExecutor(4) as pool:
        clients = [pool.submit(load, call) for call in cluster.calls * 2]
        try:
            eventually(lambda: len(outcomes) >= 8)
            postgres.stop()
            eventually(lambda: "retryable" in outcomes or any(client.done() for client in clients))
            postgres.start()
            eventually(lambda: outcomes[-12:] == ["right"] * 12 or any(client.done() for client in clients))
        finally:
            done.set()
    for client in clients:
        client.result()
    for number, api in enumerate(cluster.apis):
        api.run(f"afterwards-{number}")
