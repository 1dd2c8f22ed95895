"""A graph that is used through another process, which alone knows the server's address.

A request is one Cypher query, never a Redis command. The reply holds the same values, statistics and errors that a
direct connection gives. Both are one line of JSON.
"""

import json
from collections import OrderedDict
from collections.abc import Callable, Mapping
from datetime import date, datetime, time
from typing import Any, Literal, NoReturn, Self

import falkordb
from pydantic import BaseModel, Field

from fracta_strategies.connections.graph.client import (
    Graph,
    GraphConnectionError,
    GraphQueryError,
    GraphResultError,
    UnknownOutcomeError,
    checked_params,
)
from fracta_strategies.errors import FractaError, Hint

MAX_RELAYED_BYTES = 128 * 10**6  # The relaying process holds a result several times over. A larger one is an error.

_ERRORS = (UnknownOutcomeError, GraphConnectionError, GraphResultError, GraphQueryError)  # the most specific first
_DURATION_PARTS = ("years", "months", "days", "hours", "minutes", "seconds")


class GraphRequest(BaseModel, extra="forbid"):
    action: Literal["query", "ro_query", "explain"]
    cypher: str
    params: dict[str, Any] = {}
    timeout: int | None = Field(None, gt=0, description="Milliseconds")

    @classmethod
    def parse(cls, encoded: bytes) -> Self:
        try:
            return cls.model_validate(json.loads(encoded))
        except (ValueError, RecursionError):
            raise GraphQueryError(
                "A graph query takes Cypher text, a dict of params, and a time-out in whole milliseconds.",
                category="validation",
            ) from None

    def run(self, graph: Graph) -> Any:
        """Without any guard."""
        if self.action == "explain":
            return graph.explain(self.cypher, self.params)
        query = graph.query if self.action == "query" else graph.ro_query
        return query(self.cypher, self.params, self.timeout)


class _NoCommands:
    """Stands in for the Redis client."""

    def execute_command(self, *_: object, **__: object) -> NoReturn:
        raise GraphQueryError(
            "On the platform, ctx.graph takes Cypher queries only: the sandbox passes no other command to its server.",
            code="graph_command_refused",
            hint="Use query, ro_query, explain or the index methods.",
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return self.execute_command()


class RelayedGraph(falkordb.Graph):  # type: ignore[misc]
    """`ask` delivers a request and returns the reply. It raises `OSError` or `FractaError` if no reply came."""

    def __init__(self, name: str, ask: Callable[[bytes], bytes]) -> None:
        super().__init__(_NoCommands(), name)
        self._ask = ask

    @classmethod
    def if_available(cls, name: str, ask: Callable[[bytes], bytes]) -> Self | None:
        """None if the other process says that the graph is off or down. An error of `ask` is not caught."""
        probe = GraphRequest(action="ro_query", cypher="RETURN 1").model_dump_json()
        return None if "error" in json.loads(ask(probe.encode())) else cls(name, ask)

    def explain(self, query: str, params: Mapping[str, object] | None = None) -> Any:
        return falkordb.ExecutionPlan(self._request("explain", query, params)["plan"])

    def _query(
        self, q: str, params: Mapping[str, object] | None = None, timeout: int | None = None, read_only: bool = False
    ) -> Any:
        reply = self._request("ro_query" if read_only else "query", q, params, timeout)
        result = falkordb.QueryResult(self, [reply["statistics"] or [""]])
        result.header.extend(reply["header"])
        result.result_set.extend(_decoded(reply["rows"]))
        return result

    def _request(
        self, action: str, cypher: str, params: Mapping[str, object] | None, timeout: int | None = None
    ) -> Any:
        request = {
            "action": action,
            "cypher": cypher,
            "params": checked_params(params) or {},
            "timeout": timeout or None,
        }
        try:
            reply = json.loads(self._ask(json.dumps(request).encode()))
        except (OSError, FractaError) as error:
            if action == "query":
                raise UnknownOutcomeError(
                    f"The outcome is unknown: the platform gave no answer to the query ({error}). "
                    "What it writes may be stored, now or later.",
                    hint="Read the graph before you send it again.",
                ) from None
            raise GraphConnectionError(f"Cannot reach the graph: {error}", category="transient") from None
        if failure := reply.get("error"):
            kind, hint = failure.pop("kind"), failure.pop("hint")
            error_class = next(each for each in _ERRORS if each.__name__ == kind)
            raise error_class(**failure, hint=hint if isinstance(hint, str) else Hint(*hint))
        return reply


def result_reply(result: Any) -> bytes:
    """The reply for a `QueryResult` or an `ExecutionPlan`."""
    if isinstance(result, falkordb.ExecutionPlan):
        return json.dumps({"plan": result.plan}).encode()
    reply = {"header": result.header, "rows": _encoded(result.result_set), "statistics": result._raw_stats}
    return json.dumps(reply, separators=(",", ":")).encode()


def error_reply(error: FractaError) -> bytes:
    """An error that is not the graph client's own arrives as a refused query."""
    kind = next((each for each in _ERRORS if isinstance(error, each)), GraphQueryError)
    fields = {"message": error.message, "code": error.stable_code, "hint": error.hint, "category": error.category}
    return json.dumps({"error": {"kind": kind.__name__, **fields}}).encode()


def _encoded(value: Any) -> Any:
    """Every value that is neither a list nor a JSON scalar becomes `{kind: content}`, so no map is taken for one."""
    match value:
        case None | str() | int() | float():
            return value
        case list():
            return [_encoded(item) for item in value]
        case dict():
            kind = "map" if isinstance(value, OrderedDict) else "dict"
            return {kind: [[key, _encoded(item)] for key, item in value.items()]}
        case falkordb.Node():
            return {"node": _encoded([value.id, value.labels, value.properties])}
        case falkordb.Edge():
            return {"edge": _encoded([value.id, value.src_node, value.relation, value.dest_node, value.properties])}
        case falkordb.Path():
            return {"path": _encoded([value.nodes(), value.edges()])}
        case date() | time():
            return {type(value).__name__: value.isoformat()}
    return {"duration": [getattr(value, part) for part in _DURATION_PARTS]}


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, content)] = value.items()
    return _DECODERS[kind](_decoded(content))


def _duration(parts: list[int]) -> Any:
    return falkordb.query_result.relativedelta(**dict(zip(_DURATION_PARTS, parts, strict=True)))


_DECODERS: dict[str, Callable[[Any], Any]] = {
    "map": OrderedDict,
    "dict": dict,
    "node": lambda parts: falkordb.Node(parts[0], alias="", labels=parts[1], properties=parts[2]),
    "edge": lambda parts: falkordb.Edge(*parts[1:4], edge_id=parts[0], properties=parts[4]),
    "path": lambda parts: falkordb.Path(*parts),
    "datetime": datetime.fromisoformat,
    "date": date.fromisoformat,
    "time": time.fromisoformat,
    "duration": _duration,
}
