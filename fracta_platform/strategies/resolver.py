"""Auto-resolve: the one source whose fields carry a table's semantic tags, or whose log type gives its events.

It never guesses. Two sources that fit, or two fields for one column, are an error that names them.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from fracta_platform.config.settings import DeclaredSource
from fracta_platform.knowledge.sources import GraphSource
from fracta_strategies import Contract
from fracta_strategies.errors import FractaError
from fracta_strategies.host import NO_LOG_TYPE, SourceBinding, Table, listing

MAX_NEAR_MISSES = 5


@dataclass(frozen=True)
class SourceMatch:
    binding: SourceBinding
    why: str
    source: str | None = None


class UnresolvedError(FractaError):
    code = "no_source"
    category = "validation"
    phase = "resolution"


class AmbiguousSourceError(UnresolvedError):
    code = "ambiguous_source"


@dataclass(frozen=True)
class _Candidate:
    name: str
    fields: Mapping[str, str]
    backends: tuple[str | None, ...]
    log_type: str | None = None
    """Set only for a table of events, where it decides instead of the tags."""
    gives_events: bool = False


def match_source(
    contract: Contract,
    name: str,
    declared: Mapping[str, DeclaredSource],
    written: Callable[[], Sequence[GraphSource]],
    log_types: Collection[str] = (),
) -> SourceMatch:
    """The source for the table `name`. `written` is asked only when no declared source fits.

    `log_types` are those that give the table's kind of events.
    """
    table = contract.requires.tables[name]
    _check_tagged(name, table)
    candidates = [_declared_candidate(key, each, table, log_types) for key, each in declared.items()]
    if found := _only_fit(contract, name, candidates):
        has = f"the log type {found.log_type}" if found.log_type else "its semantic tags"
        why = f"the source {found.name!r} in fracta.yaml has {has}"
        return SourceMatch(declared[found.name].binding_for(_paths(name, table, found)), why, found.name)

    in_graph = {source.name: source for source in written() if source.name not in declared}
    others = [_Candidate(key, source.fields, (source.mcp_server,)) for key, source in in_graph.items()]
    if found := _only_fit(contract, name, others):
        why = f"the source {found.name!r}, which an agent wrote in the graph, has its semantic tags"
        return SourceMatch(_for_agent(in_graph[found.name], _paths(name, table, found)), why, found.name)
    raise UnresolvedError(f"Table {name!r} has no source: {_near_misses(contract, table, candidates + others)}.")


def tagged_paths(name: str, table: Table, source_name: str, source: DeclaredSource) -> dict[str, str]:
    """The field of a chosen source for each column that shares a semantic tag with one."""
    return _paths(name, table, _declared_candidate(source_name, source, table, ()))


def _declared_candidate(name: str, source: DeclaredSource, table: Table, log_types: Collection[str]) -> _Candidate:
    tags = {path: field.semantic for path, field in source.fields.items()}
    log_type = source.log_type if table.events and source.log_type != NO_LOG_TYPE else None
    return _Candidate(name, tags, (source.backend, source.mcp_server), log_type, log_type in log_types)


def _fits(table: Table, candidate: _Candidate) -> bool:
    return candidate.gives_events if candidate.log_type else not _missing_tags(table, candidate)


def _check_tagged(name: str, table: Table) -> None:
    untagged = [key for key, column in table.columns.items() if not (column.optional or column.semantic)]
    if untagged or not any(column.semantic for column in table.columns.values()):
        which = f"the columns {listing(untagged)} have" if untagged else "its columns have"
        raise UnresolvedError(f"Table {name!r} has no source: it has no binding, and {which} no semantic tag.")


def _only_fit(contract: Contract, name: str, candidates: list[_Candidate]) -> _Candidate | None:
    table = contract.requires.tables[name]
    fitting = [each for each in candidates if _is_pinned(contract, each) and _fits(table, each)]
    # `requires.sources` are advisory names, often another team's: they choose among sources, and rule none out alone.
    fitting = [each for each in fitting if each.name in contract.requires.sources] or fitting
    if len(fitting) > 1:
        raise AmbiguousSourceError(
            f"Table {name!r} fits several sources: {listing(sorted(each.name for each in fitting))}.",
            hint="Choose one with a binding, or with pinned_backend or requires.sources in the contract.",
        )
    return fitting[0] if fitting else None


def _is_pinned(contract: Contract, candidate: _Candidate) -> bool:
    return not contract.pinned_backend or contract.pinned_backend in (candidate.name, *candidate.backends)


def _missing_tags(table: Table, candidate: _Candidate) -> list[str]:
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
            raise AmbiguousSourceError(
                f"Column {key!r} of table {name!r} fits several fields of the source {source.name!r}: "
                f"{listing(paths)}.",
                hint=f"Tag only one of them {column.semantic}, or give the strategy a binding.",
            )
        if paths:
            chosen[key] = paths[0]
    return chosen


def _for_agent(source: GraphSource, paths: dict[str, str]) -> SourceBinding:
    hints = {"mcp_server": source.mcp_server, "mcp_tool": source.mcp_tool, "query_template": source.query_hint}
    return SourceBinding.model_validate({"fetch_mode": "mcp", "field_map": paths, **hints})


def _near_misses(contract: Contract, table: Table, candidates: list[_Candidate]) -> str:
    allowed = [each for each in candidates if _is_pinned(contract, each)]
    if not allowed:
        tags = listing(_missing_tags(table, _Candidate("", {}, ())))
        or_events = f", or a log_type that gives {table.events} events" if table.events else ""
        on = f" on the pinned backend {contract.pinned_backend!r}" if contract.pinned_backend else ""
        return f"it has no binding, and no source is declared{on}. One would need the tags {tags}{or_events}"
    closest = sorted(allowed, key=lambda each: (len(_missing_tags(table, each)), each.name))[:MAX_NEAR_MISSES]
    return "; ".join(f"{each.name!r} {_why_not(table, each)}" for each in closest)


def _why_not(table: Table, candidate: _Candidate) -> str:
    if candidate.log_type:
        return f"has the log_type {candidate.log_type!r}, which is not one that gives {table.events} events"
    return f"has no field tagged {listing(_missing_tags(table, candidate))}"
