"""Fake MCP servers and a temporary graph for a case's run. Nothing here uses the network."""

import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from fracta_strategies.connections.mcp.call_errors import INTERNAL_ERROR
from fracta_strategies.connections.mcp.tools import ToolReply
from fracta_strategies.errors import FractaError, MCPToolError, UsageError
from fracta_strategies.testing.cases import Call
from fracta_strategies.testing.matcher import json_text
from fracta_strategies.util.text import clip


class FakeTools:
    """A `ToolCaller` that answers from a case. Identical calls get their answers in order, then the last repeats."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._used: set[int] = set()
        self._lock = threading.Lock()
        self.unlisted: list[str] = []
        """Calls that the case does not list. Each fails the case, even if the strategy catches the error."""

    def call(self, name: str, arguments: Mapping[str, Any], timeout: float) -> ToolReply:
        call = self._take(name, arguments)
        if call.error is not None:
            raise MCPToolError(call.error, INTERNAL_ERROR)
        text = call.result if isinstance(call.result, str) else json.dumps(call.result)
        return ToolReply([{"type": "text", "text": text}])

    def list_tools(self) -> list[dict[str, Any]]:
        names = dict.fromkeys(call.tool for call in self._calls)
        return [{"name": name, "description": "", "inputSchema": {"type": "object"}} for name in names]

    def _take(self, name: str, arguments: Mapping[str, Any]) -> Call:
        of_tool = {index: call for index, call in enumerate(self._calls) if call.tool == name and call.answers}
        exact = [index for index, call in of_tool.items() if call.arguments == arguments]
        matching = exact or [index for index, call in of_tool.items() if call.arguments is None]
        if not matching:
            others = f" It lists {json_text([call.arguments for call in of_tool.values()])}." if of_tool else ""
            self.unlisted.append(f"mcp: the case does not list the call of {name} with {json_text(arguments)}.{others}")
            raise MCPToolError(self.unlisted[-1])
        with self._lock:
            index = next((index for index in matching if index not in self._used), matching[-1])
            self._used.add(index)
        return of_tool[index]


@contextmanager
def temporary_graph() -> Iterator[Any]:
    """An empty embedded graph, which is deleted afterwards."""
    from fracta_strategies.connections.graph.opener import open_graph

    with TemporaryDirectory(prefix="fracta-case-") as folder, open_graph(folder) as graph:
        yield graph


def seed_graph(graph: Any, statements: Sequence[str]) -> None:
    for statement in filter(str.strip, statements):
        try:
            graph.query(statement)
        except FractaError as error:
            raise UsageError(f"graph: {json_text(statement)} failed: {clip(error.message, 500)}") from None
