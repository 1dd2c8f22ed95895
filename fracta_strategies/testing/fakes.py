"""What a case's run has in place of MCP servers and a graph. Nothing here reaches beyond the machine."""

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
from fracta_strategies.testing.matcher import shown
from fracta_strategies.util.text import clip


class ListedTools:
    """A `ToolCaller` that answers from a case. Equal calls get their answers in turn, and the last one ever after."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._used: set[int] = set()
        self._lock = threading.Lock()
        self.unlisted: list[str] = []
        """Each fails the case, also where the strategy catches the error."""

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
        fitting = exact or [index for index, call in of_tool.items() if call.arguments is None]
        if not fitting:
            others = f" It lists {shown([call.arguments for call in of_tool.values()])}." if of_tool else ""
            self.unlisted.append(f"mcp: the case does not list the call of {name} with {shown(arguments)}.{others}")
            raise MCPToolError(self.unlisted[-1])
        with self._lock:
            index = next((index for index in fitting if index not in self._used), fitting[-1])
            self._used.add(index)
        return of_tool[index]


@contextmanager
def seeded_graph(statements: Sequence[str]) -> Iterator[Any]:
    """An embedded graph that holds what the statements made, and is deleted afterwards."""
    from fracta_strategies.connections.graph.opener import open_graph

    with TemporaryDirectory(prefix="fracta-case-") as folder, open_graph(folder) as graph:
        for statement in filter(str.strip, statements):
            try:
                graph.query(statement)
            except FractaError as error:
                raise UsageError(f"graph: {shown(statement)} failed: {clip(str(error), 500)}") from None
        yield graph
