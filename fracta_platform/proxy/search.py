"""`search_tool`: the few tools, among those that the caller may call, that fit some words or some data."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import mcp_types

from fracta_platform.auth.roles import Caller
from fracta_platform.config.settings import DeclaredSource
from fracta_platform.errors import BadRequestError, NotFoundError
from fracta_platform.proxy.pool import Backends
from fracta_platform.server.tools import Arguments, Tool, Toolbox
from fracta_platform.util.words import matches, words
from fracta_strategies.host import clip, nearest

MAX_FOUND = 10
MAX_DESCRIPTION_CHARACTERS = 400
NAME_WEIGHT = 3
"""A word in a tool's name counts this many times one in its description."""


class SearchArguments(Arguments):
    query: str = ""
    semantic: str = ""
    source: str = ""
    strategy: str = ""


@dataclass(frozen=True)
class ToolSearch:
    own: Toolbox
    backends: Backends
    sources: Mapping[str, DeclaredSource]
    strategy_lookups: Sequence[Callable[[str], Awaitable[Collection[str]]]]

    def tool(self) -> Tool:
        description = f"Find up to {MAX_FOUND} tools by words, or by the data that they fetch."
        return Tool("search_tool", description, SearchArguments, self.search, read_only=True)

    async def search(self, caller: Caller, arguments: SearchArguments) -> dict[str, Any]:
        if not arguments.model_fields_set:
            raise BadRequestError("Give a query, a semantic, a source or a strategy.")
        candidates = {tool.full_name: tool.definition for tool in self.backends.offered()}
        candidates |= {tool.name: tool for tool in self.own.list_tools(caller)}
        for allowed in await self._filters(arguments):
            candidates = {name: tool for name, tool in candidates.items() if name in allowed}
        found = ranked(list(candidates.values()), arguments.query)
        return {"tools": [_summary(tool) for tool in found[:MAX_FOUND]], "total": len(found)}

    async def _filters(self, arguments: SearchArguments) -> list[Collection[str]]:
        filters: list[Collection[str]] = []
        if arguments.source:
            _require_known("source", arguments.source, self.sources)
            filters.append({self.sources[arguments.source].tool})
        if arguments.semantic:
            semantics = {
                name: {each.semantic for each in source.fields.values()} for name, source in self.sources.items()
            }
            _require_known("semantic", arguments.semantic, set().union(*semantics.values()))
            filters.append({self.sources[name].tool for name, own in semantics.items() if arguments.semantic in own})
        if arguments.strategy:
            filters.append({name for lookup in self.strategy_lookups for name in await lookup(arguments.strategy)})
        return filters


def ranked(tools: list[mcp_types.Tool], query: str) -> list[mcp_types.Tool]:
    """Those that match any word, by how many words they match and then by where. No query keeps all."""
    if not query.strip():
        return tools
    scores = {tool.name: _score(tool, words(query)) for tool in tools}
    return sorted((tool for tool in tools if scores[tool.name][0]), key=lambda tool: scores[tool.name], reverse=True)


def _score(tool: mcp_types.Tool, wanted: set[str]) -> tuple[int, int]:
    in_name = matches(wanted, words(tool.name))
    in_text = matches(wanted, words(f"{tool.title or ''} {tool.description or ''}"))
    return len(in_name | in_text), NAME_WEIGHT * len(in_name) + len(in_text)


def _summary(tool: mcp_types.Tool) -> dict[str, Any]:
    return {
        "name": tool.name,
        "description": clip(tool.description or "", MAX_DESCRIPTION_CHARACTERS),
        "arguments": list(tool.input_schema.get("properties", {})),
    }


def _require_known(kind: str, name: str, known: Collection[str]) -> None:
    if name not in known:
        listing = (
            f"Declared: {', '.join(sorted(known))}." if known else "None is declared under `sources` in fracta.yaml."
        )
        raise NotFoundError(f"Unknown {kind} {clip(name, 80)!r}.{nearest(name, known)} {listing}")
