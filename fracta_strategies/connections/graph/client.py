"""FalkorDB's own graph client, made safe to hand to a strategy.

Every query is bounded in time and sent at most once. A write that gets no answer is never reported as failed. A
parameter is stored unchanged, or is rejected with its name. A result that the server may have cut is an error. No
message holds a password.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import falkordb
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.util.json_values import jsonable
from fracta_strategies.util.text import clip

SCHEMES = ("redis", "rediss", "unix")
CONNECT_SECONDS = 5.0
REPLY_MARGIN_SECONDS = 5.0  # lets the server report its own time-out before we give up on it
INT64 = range(-(2**63), 2**63)


class GraphQueryError(FractaError, redis.ResponseError):
    """A query was refused or timed out. Code written for FalkorDB's client may catch it as `ResponseError`."""

    code = "graph_query_failed"


class GraphResultError(GraphQueryError):
    """The query ran, and what it wrote is stored, but its result cannot be returned."""

    code = "graph_result_unreadable"


class GraphConnectionError(FractaError, redis.ConnectionError):
    """The server cannot be reached. The next query connects again."""

    code = "graph_unreachable"


class UnknownOutcomeError(GraphConnectionError):
    """A query that may write was sent, and no answer came. The server may have run it, or may still."""

    code = "graph_outcome_unknown"


@dataclass(frozen=True)
class _ServerInfo:
    address: str  # the URL without credentials
    timeout_ms: int
    max_rows: int  # the server cuts results here without saying so; negative where it does not


class Graph(falkordb.Graph):  # type: ignore[misc]
    """`query` and `ro_query` take Cypher, parameters and a time-out in milliseconds, and give a `result_set`."""

    def __init__(self, client: Any, name: str, server: _ServerInfo) -> None:
        super().__init__(client, name)
        self._server = server

    @property
    def timeout_ms(self) -> int:
        return self._server.timeout_ms

    def close(self) -> None:
        self.client.connection.connection_pool.disconnect()

    def sibling(self, name: str) -> "Graph":
        """Another graph on the same server, over the same connections."""
        return Graph(self.client, name, self._server)

    @contextmanager
    def server(self) -> Iterator[Any]:
        """The Redis client, for commands other than queries. Its errors are raised as `FractaError`."""
        with _translate_errors(self._server.address):
            yield self.client.connection

    def rename(self, name: str) -> None:
        """Atomically, replacing any graph of that name."""
        with self.server() as server:
            server.rename(self.name, name)

    def delete(self) -> None:
        with _translate_errors(self._server.address):
            super().delete()

    def explain(self, query: str, params: Mapping[str, object] | None = None) -> Any:
        return falkordb.ExecutionPlan(self._plan(query, params))

    def operations(self, cypher: str, params: Mapping[str, object]) -> list[str]:
        """The steps of a query's plan. The query is not run."""
        return [step.partition("|")[0].strip() for step in self._plan(cypher, params)]

    def refuse_load_csv(self, cypher: str, params: Mapping[str, object]) -> None:
        """LOAD CSV would have the graph's server read a file or a URL for the caller. The query plan shows it."""
        if "csv" in cypher.lower() and "Load CSV" in self.operations(cypher, params):
            raise GraphQueryError(
                "LOAD CSV is not offered: the graph's server would read outside the sandbox.",
                category="validation",
                code="load_csv_refused",
                hint="Pass the rows in params, and UNWIND them.",
            )

    def _plan(self, cypher: str, params: Mapping[str, object] | None) -> list[str]:
        self.ro_query("RETURN 1")
        with _translate_errors(self._server.address):
            plan = self.execute_command(
                "GRAPH.EXPLAIN", self.name, self._build_params_header(checked_params(params)) + cypher
            )
        return [plan] if isinstance(plan, str) else list(plan)

    def _query(
        self, q: str, params: Mapping[str, object] | None = None, timeout: int | None = None, read_only: bool = False
    ) -> Any:
        timeout = min(timeout or self._server.timeout_ms, self._server.timeout_ms)
        with _translate_errors(self._server.address):
            result = self._send(q, checked_params(params), timeout, read_only)
        if 0 < self._server.max_rows <= len(result.result_set):
            raise GraphResultError(
                f"The graph server cuts results at {self._server.max_rows} rows, and this one has that many.",
                hint="Add a lower LIMIT, or raise the server's RESULTSET_SIZE.",
            )
        return result

    def _send(self, cypher: str, params: dict[str, Any] | None, timeout: int, read_only: bool) -> Any:
        # The client caches label and property names by number, which go stale when anyone replaces the graph.
        fresh = falkordb.Graph(self.client, self.name)
        try:
            with nullcontext() if read_only else self._sending_write():
                return fresh._query(cypher, params, timeout, read_only)
        except UnicodeEncodeError:
            raise _invalid_unicode() from None
        except (ValueError, OverflowError) as error:
            raise GraphResultError(
                f"The query ran, but its result holds a value that Python cannot: {clip(str(error), 200)}.",
                hint="Return toString() of it, or leave it out.",
            ) from None
        except redis.ResponseError as error:
            if "empty key" not in str(error):
                raise
        fresh.query("RETURN 1")  # creates the graph, so that reading one never written to gives no rows
        return fresh._query(cypher, params, timeout, read_only)

    @contextmanager
    def _sending_write(self) -> Iterator[None]:
        """FalkorDB runs a queued query even after its client has left, and counts no waiting against its time-out."""
        pool = self.client.connection.connection_pool
        pool.release(pool.get_connection())  # a failure to connect is certain: nothing was sent
        try:
            yield
        except (redis.TimeoutError, redis.ConnectionError, redis.InvalidResponse) as error:
            raise UnknownOutcomeError(
                f"The outcome is unknown: the graph at {self._server.address} was sent the query and gave no answer "
                f"({clip(str(error), 200)}). What it writes may be stored, now or later.",
                hint="Read the graph before you send it again.",
            ) from None


class _SizeLimitedSocket:
    """Aborts an oversized reply as it arrives. The client would otherwise hold several copies of all of it."""

    def __init__(self, socket: Any, limit: int) -> None:
        self._socket, self._limit, self._received = socket, limit, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._socket, name)

    def sendall(self, data: bytes) -> None:
        self._received = 0
        self._socket.sendall(data)

    def recv(self, *arguments: Any) -> Any:
        data = self._socket.recv(*arguments)
        self._count(len(data))
        return data

    def recv_into(self, *arguments: Any) -> Any:
        size = self._socket.recv_into(*arguments)
        self._count(size)
        return size

    def _count(self, size: int) -> None:
        self._received += size
        if self._received > self._limit:
            raise FractaError(
                f"The query ran, but its result is over {self._limit:,} bytes and was dropped.",
                code="graph_result_too_large",
                hint="Add a LIMIT, or return counts or fewer properties.",
            )


def _limit_replies(pool: Any, limit: int) -> None:
    class SizeLimited(pool.connection_class):  # type: ignore[misc]
        def _connect(self) -> Any:
            return _SizeLimitedSocket(super()._connect(), limit)

    pool.disconnect()
    pool.reset()
    pool.connection_class = SizeLimited


def connect_graph(url: str, name: str, timeout: float, max_reply_bytes: int | None = None) -> Graph:
    address = _address(url)
    with _translate_errors(address):
        try:
            client = falkordb.FalkorDB.from_url(
                url,
                protocol=2,
                retry=Retry(NoBackoff(), 0),  # a write whose reply was lost must not be sent again
                socket_connect_timeout=CONNECT_SECONDS,
                socket_timeout=timeout + REPLY_MARGIN_SECONDS,
            )
        except (TypeError, ValueError):
            raise UsageError(f"The graph URL {address} has an option that the Redis client does not know.") from None
        settings = _settings(client, address)
    if max_reply_bytes:
        _limit_replies(client.connection.connection_pool, max_reply_bytes)
    timeout_ms = int(timeout * 1000)
    timeout_ms = min(timeout_ms, settings.get("TIMEOUT_MAX") or timeout_ms)
    return Graph(client, name, _ServerInfo(address, timeout_ms, settings.get("RESULTSET_SIZE", -1)))


def _settings(client: Any, address: str) -> dict[str, Any]:
    try:
        return dict(client.execute_command("GRAPH.CONFIG", "GET", "*"))
    except redis.exceptions.NoPermissionError:
        return {}
    except redis.ResponseError as error:
        if "unknown command" in str(error):
            raise UsageError(f"The server at {address} is Redis without the FalkorDB module.") from None
        raise


def _address(url: str) -> str:
    try:
        parts = urlsplit(url)
        host = parts.netloc.rpartition("@")[2]
        stray_credentials = parts.scheme != "unix" and "@" in parts.path + parts.query + parts.fragment
        valid = parts.scheme in SCHEMES and parts.port != 0 and not stray_credentials
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(
            "The graph URL must be redis://[USER:PASSWORD@]HOST[:PORT], the same with rediss://, or unix:///PATH.",
            hint="Percent-encode any / ? # or @ in a password.",
        )
    return f"{parts.scheme}://{host}{parts.path}"


@contextmanager
def _translate_errors(address: str) -> Iterator[None]:
    try:
        yield
    except FractaError:  # ours are Redis errors too
        raise
    except UnicodeEncodeError:
        raise _invalid_unicode() from None
    except redis.AuthenticationError:
        raise GraphConnectionError(f"The graph at {address} refused the user or password in its URL.") from None
    except redis.TimeoutError as error:
        message = f"The graph at {address} did not answer in time: {clip(str(error), 200)}"
        raise GraphConnectionError(message, category="transient") from None
    except (redis.ConnectionError, redis.InvalidResponse) as error:
        message = f"Cannot reach the graph at {address}: {clip(str(error), 200)}"
        raise GraphConnectionError(message, category="transient") from None
    except redis.ResponseError as error:
        raise GraphQueryError(f"The graph refused the query: {clip(str(error), 1000)}") from None


def _invalid_unicode() -> GraphQueryError:
    return GraphQueryError("The query holds text that is not valid Unicode.", category="validation")


def checked_params(params: Mapping[str, object] | None) -> dict[str, Any] | None:
    """The client writes parameters into the query's text. Reject any that it would change or cut."""
    values = {name: jsonable(value) for name, value in (params or {}).items()}
    for name, value in values.items():
        if reason := _unsupported({name: value}):
            raise GraphQueryError(f"The graph parameter {clip(name, 80)!r} holds {reason}.", category="validation")
    return values or None


def _unsupported(value: Any) -> str | None:
    match value:
        case dict() if any(not key or "`" in key for key in value):
            return "a key that is empty or has a back-tick, which Cypher cannot write"
        case dict():
            return _unsupported([*value, *value.values()])
        case list():
            return next(filter(None, map(_unsupported, value)), None)
        case str() if "\0" in value:
            return "a NUL character, which FalkorDB cannot store"
        case int() if value not in INT64:
            return "an integer beyond 64 bits; pass it as text"
    return None
