"""Auto-resolve: the one source whose fields carry the semantic tags of a table's columns.

It never guesses. Two sources that fit, or two fields for one column, are an error that names them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from fracta_platform.config.settings import Source
from fracta_strategies import Contract
from fracta_strategies.errors import FractaError
from fracta_strategies.host import SourceBinding, Table, listing

MAX_NEAR_MISSES = 5


@dataclass(frozen=True)
class GraphSource:
    """A source that an agent described in the graph. Nothing is fetched on its word: an agent stages its rows."""

    name: str
    fields: Mapping[str, str]
    """Each field's semantic tag, by its path."""
    mcp_server: str | None = None
    mcp_tool: str | None = None
    query_hint: str | None = None


@dataclass(frozen=True)
class Match:
    binding: SourceBinding
    why: str
    source: str | None = None


class UnresolvedError(FractaError):
    def __init__(self, message: str, *, ambiguous: bool = False) -> None:
        super().__init__(message, category="validation", phase="resolution")
        self.ambiguous = ambiguous


@dataclass(frozen=True)
class _Candidate:
    name: str
    fields: Mapping[str, str]
    backends: tuple[str | None, ...]


def match_source(
    contract: Contract, name: str, declared: Mapping[str, Source], written: Callable[[], Sequence[GraphSource]]
) -> Match:
    """The source for the table `name`. `written` is asked only when no declared source fits."""
    table = contract.requires.tables[name]
    _check_tagged(name, table)
    candidates = [
        _Candidate(key, {path: field.semantic for path, field in each.fields.items()}, (each.backend, each.mcp_server))
        for key, each in declared.items()
    ]
    if found := _the_one(contract, name, candidates):
        why = f"the source {found.name!r} in fracta.yaml has its semantic tags"
        return Match(declared[found.name].binding_for(_paths(name, table, found)), why, found.name)

    in_graph = {source.name: source for source in written() if source.name not in declared}
    others = [_Candidate(key, source.fields, (source.mcp_server,)) for key, source in in_graph.items()]
    if found := _the_one(contract, name, others):
        why = f"the source {found.name!r}, which an agent wrote in the graph, has its semantic tags"
        return Match(_for_agent(in_graph[found.name], _paths(name, table, found)), why, found.name)
    raise UnresolvedError(f"Table {name!r} has no source: {_misses(contract, table, candidates + others)}.")


def _check_tagged(name: str, table: Table) -> None:
    untagged = [key for key, column in table.columns.items() if not (column.optional or column.semantic)]
    if untagged or not any(column.semantic for column in table.columns.values()):
        which = f"the columns {listing(untagged)} have" if untagged else "its columns have"
        raise UnresolvedError(f"Table {name!r} has no source: it has no binding, and {which} no semantic tag.")


def _the_one(contract: Contract, name: str, candidates: list[_Candidate]) -> _Candidate | None:
    table = contract.requires.tables[name]
    fitting = [each for each in candidates if _is_pinned(contract, each) and not _lacks(table, each)]
    # `requires.sources` are advisory names, often another team's: they choose among sources, and rule none out alone.
    fitting = [each for each in fitting if each.name in contract.requires.sources] or fitting
    if len(fitting) > 1:
        raise UnresolvedError(
            f"Table {name!r} fits several sources: {listing(sorted(each.name for each in fitting))}. "
            "Choose one with a binding, or with pinned_backend or requires.sources in the contract.",
            ambiguous=True,
        )
    return fitting[0] if fitting else None


def _is_pinned(contract: Contract, candidate: _Candidate) -> bool:
    return not contract.pinned_backend or contract.pinned_backend in (candidate.name, *candidate.backends)


def _lacks(table: Table, candidate: _Candidate) -> list[str]:
    """The tags that it would need. Where every column is optional, any one would do."""
    tags = {column.semantic for column in table.columns.values() if column.semantic}
    needed = {column.semantic for column in table.columns.values() if column.semantic and not column.optional}
    offered = set(candidate.fields.values())
    return sorted(needed - offered if needed or tags & offered else tags)


def _paths(name: str, table: Table, source: _Candidate) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for key, column in table.columns.items():
        paths = [path for path, semantic in source.fields.items() if semantic == column.semantic]
        if len(paths) > 1:
            raise UnresolvedError(
                f"Column {key!r} of table {name!r} fits several fields of the source {source.name!r}: "
                f"{listing(paths)}. Tag only one of them {column.semantic}, or give the strategy a binding.",
                ambiguous=True,
            )
        if paths:
            chosen[key] = paths[0]
    return chosen


def _for_agent(source: GraphSource, paths: dict[str, str]) -> SourceBinding:
    hints = {"mcp_server": source.mcp_server, "mcp_tool": source.mcp_tool, "query_template": source.query_hint}
    return SourceBinding.model_validate({"fetch_mode": "mcp", "field_map": paths, **hints})


def _misses(contract: Contract, table: Table, candidates: list[_Candidate]) -> str:
    allowed = [each for each in candidates if _is_pinned(contract, each)]
    if not allowed:
        tags = listing(_lacks(table, _Candidate("", {}, ())))
        on = f" on the pinned backend {contract.pinned_backend!r}" if contract.pinned_backend else ""
        return f"it has no binding, and no source is declared{on}. One would need the tags {tags}"
    closest = sorted(allowed, key=lambda each: (len(_lacks(table, each)), each.name))[:MAX_NEAR_MISSES]
    return "; ".join(f"{each.name!r} has no field tagged {listing(_lacks(table, each))}" for each in closest)
