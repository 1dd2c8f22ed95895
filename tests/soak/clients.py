"""Clients that know what each answer must be. A call may fail while a part is down, but may never be wrong."""

import itertools
import json
import threading
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import anyio

from fracta_platform.auth.tokens import create_token
from fracta_platform.config.roles import Role
from fracta_platform.runner.sandbox.support import why_unavailable
from fracta_platform.server.api_client import ApiClient
from fracta_platform.store.database import open_store
from fracta_strategies import FractaError
from tests.support.gateway import official_client
from tests.support.runner import write_strategy
from tests.support.waiting import PATIENCE

ROWS = 250
TOOLS = {"search": {"rows": ROWS, "cap": 100}, "echo": {"echo": True}}
TABLE = {"tables": {"events": {"columns": {"n": {"type": "BIGINT"}}}}}
SUM = "return [ctx.params['n'], ctx.rows('SELECT sum(n) AS n FROM events')[0]['n']]"
SEARCH = {"tool": "logs.search", "items_path": "rows", "pagination": {"mode": "offset"}}
READ_FILE = """
try:
    return [ctx.params["n"], open({path!r}).read()]
except PermissionError:
    return [ctx.params["n"], None]
"""
SANDBOX = "none" if why_unavailable() else "confined"
KEPT_DATASETS = 20  # Older ones are checked again and removed, so the quota is never reached.


class Clients:
    def __init__(self, platform):
        self.platform, self.token, self.numbers = platform, platform.token(), itertools.count()
        self.tally, self.last_error = Counter(), None
        self.written, self.sent, self.restored, self.datasets = set(), set(), set(), deque()
        # An undo discards every later write, so it holds both of these. The two writers still run side by side.
        self.update_lock, self.writing_lock = threading.Lock(), threading.Lock()
        with open_store(platform.project) as store:
            self.capturing_token = create_token(store, "capturing", Role.AGENT, capture=True)
        fetched = {"mcp_tool": "logs.search", "items_path": "rows", "pagination": {"mode": "offset"}}
        params = {"n": {"type": "int"}}
        for name, source in {"fetched": fetched, "by-agent": {"fetch_mode": "mcp"}}.items():
            binding = {"source_bindings": {"events": source}}
            write_strategy(platform.root, name, SUM, params=params, requires=TABLE, binding=binding)
        body = "return bool(ctx.graph and ctx.graph.query('CREATE (:Write {n: $n})', ctx.params).nodes_created)"
        write_strategy(platform.root, "writing", body, params=params, requires={"graph": True})
        (private := platform.root / "private.txt").write_text("private")
        write_strategy(platform.root, "reading", READ_FILE.format(path=str(private)), params=params)
        self.kinds = [self.proxied, self.fetched, self.staged, self.confined, self.mail]
        self.kinds += [self.queried, self.loaded, self.captured, self.update, self.writing, self.undo]

    @contextmanager
    def at_work(self):
        """Gives a function that raises if a client has met a wrong answer."""
        done = threading.Event()
        with ThreadPoolExecutor(len(self.kinds)) as pool:
            loops = [pool.submit(self._loop, kind, done) for kind in self.kinds]
            try:
                yield lambda: [loop.result() for loop in loops if loop.done()]
            finally:
                done.set()
        for loop in loops:
            loop.result()

    def _loop(self, kind, done):
        while not done.wait(0.1):
            try:
                kind(next(self.numbers))
                self.tally[kind.__name__] += 1
            except FractaError as error:
                self.tally["refused or interrupted"] += 1
                self.last_error = f"{kind.__name__}: {error}"

    def call(self, tool, **arguments):
        return self.platform.call(tool, arguments, token=self.token)

    def result(self, tool="strategy_run", token=None, **arguments):
        answer = self.platform.call(tool, arguments, token=token or self.token)
        if answer["status"] != "complete":
            raise FractaError(str(answer))
        assert not answer["receipt"]["partial"], answer
        assert answer["receipt"]["sandbox"] == SANDBOX, answer
        return answer["result"]

    def proxied(self, n):
        assert self.call("logs.echo", n=n) == {"n": n}

    def fetched(self, n):
        assert self.result(name="fetched", params={"n": n}) == [n, sum(range(ROWS))]

    def staged(self, n):
        session = self.call("strategy_run", name="by-agent", params={"n": n}).get("session_id", "")
        self.call("strategy_stage", session_id=session, table="events", data=[{"n": n}, {"n": 1}])
        assert self.result(session_id=session) == [n, n + 1]

    def confined(self, n):
        assert self.result(name="reading", params={"n": n}) == [n, None if SANDBOX == "confined" else "private"]

    def queried(self, n):
        sql = "SELECT count(*) AS rows, sum(n) + $n AS total FROM t"
        found = self.result("data_query", sql=sql, tables={"t": SEARCH}, params={"n": n})
        assert found == [{"rows": ROWS, "total": sum(range(ROWS)) + n}]

    def loaded(self, n):
        answer = self.call("data_load", table={"tool": "logs.echo", "arguments": {"rows": rows_from(n)}})
        if "dataset" not in answer:
            raise FractaError(str(answer))
        self.check_new_dataset(answer, n, self.token)

    def captured(self, n):
        """The SDK's client always gets the reply itself, so this one is the mcp library's."""

        async def call():
            with anyio.fail_after(PATIENCE):
                async with official_client(self.platform.mcp_url, self.capturing_token) as client:
                    return await client.call_tool("logs.echo", {"rows": rows_from(n)})

        try:
            reply = anyio.run(call)
        except Exception as error:  # It has no one error for a server that has gone.
            raise FractaError(repr(error)) from error
        if reply.is_error:
            raise FractaError(reply.content[0].text)
        if "dataset" not in (answer := json.loads(reply.content[0].text)):
            assert answer == {"rows": rows_from(n)}
            raise FractaError("The reply was not captured.")
        self.check_new_dataset(answer, n, self.capturing_token)

    def check_new_dataset(self, answer, n, token):
        assert (answer["rows"], answer["receipt"]["partial"]) == (ROWS, False), answer
        self.datasets.append((answer["dataset"], n, token))
        self.check_dataset(answer["dataset"], n, token)
        if len(self.datasets) > KEPT_DATASETS:
            self.retire_dataset()

    def retire_dataset(self):
        oldest = self.datasets.popleft()
        try:
            self.check_dataset(*oldest)
        except FractaError:
            self.datasets.appendleft(oldest)
            raise
        ApiClient(self.platform.project.gateway_url, self.token, "gateway").delete(f"/datasets/{oldest[0]}")

    def check_dataset(self, handle, n, token):
        sql = "SELECT count(*) AS rows, sum(n) AS total FROM t"
        found = self.result("data_query", token, sql=sql, tables={"t": handle})
        assert found == [{"rows": ROWS, "total": sum(range(n, n + ROWS))}]

    def update(self, n):
        with self.update_lock:
            self.call("graph_update", cypher="CREATE (:Write {n: $n})", params={"n": n})
        self.written.add(n)

    def writing(self, n):
        with self.writing_lock:
            if self.result(name="writing", params={"n": n}):
                self.written.add(n)

    def undo(self, n):
        with self.update_lock, self.writing_lock:
            self.call("graph_update", cypher="CREATE (:Restored {n: $n})", params={"n": n})
            deleted = self.call("graph_update", cypher="MATCH (r:Restored {n: $n}) DELETE r", params={"n": n})
            assert deleted["changes"] == {"nodes_deleted": 1}, deleted
            undone = self.platform.api().post("/graph/undo", {"id": deleted["restore_point"]})
        self.restored.add(n)
        assert json.loads(undone["restored"]["params"]) == {"n": n}, undone
        Path(undone["export"]).unlink()
        assert n in self.numbers_in_graph("Restored")

    def mail(self, n):
        self.call("fracta_send", to="chessmaster", message=str(n))
        self.sent.add(n)

    def numbers_in_graph(self, label):
        rows = self.platform.api().post("/graph/query", {"cypher": f"MATCH (w:{label}) RETURN w.n AS n"})["rows"]
        return [row["n"] for row in rows]

    def check_writes(self):
        """Each acknowledged write, undo and dataset is there, and no write is there twice."""
        idle = [kind.__name__ for kind in self.kinds if not self.tally[kind.__name__]]
        assert not idle, f"never answered: {idle}"
        mail = []
        while messages := self.call("fracta_inbox")["messages"]:
            mail += [int(each["message"]) for each in messages]
        for found, acknowledged in (
            (self.numbers_in_graph("Write"), self.written),
            (self.numbers_in_graph("Restored"), self.restored),
            (mail, self.sent),
        ):
            assert acknowledged, "nothing was written"
            assert not acknowledged - set(found), f"lost: {acknowledged - set(found)}"
            assert len(found) == len(set(found)), "something was written twice"
        while self.datasets:
            self.retire_dataset()


def rows_from(n):
    """Long enough to be captured."""
    return [{"n": each, "text": "x" * 300} for each in range(n, n + ROWS)]
