"""Where each table would come from, and why: a given file, then the binding, then the one source that fits it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from anyio import to_thread

from fracta_platform.config.project import Project
from fracta_platform.config.settings import DeclaredSource
from fracta_platform.knowledge.sources import GraphSource
from fracta_platform.runner.messages import Bundle
from fracta_platform.runner.task_messages import Prepared, TableInput
from fracta_platform.strategies.grants import Grants
from fracta_platform.strategies.repository import LoadedStrategy
from fracta_platform.strategies.resolver import (
    AmbiguousSourceError,
    SourceMatch,
    UnresolvedError,
    match_source,
    tagged_paths,
)
from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.host import (
    Plan,
    SourceBinding,
    Sources,
    TablePlan,
    TemplateValues,
    check_templates,
    clip,
    plan_tables,
    render,
)

ReadGraphSources = Callable[[], Sequence[GraphSource]]

_WHY = {"file": "it was given in `tables`", "passed": "the calling strategy passes it"}


@dataclass(frozen=True)
class StrategyPlan:
    strategy: LoadedStrategy
    plan: Plan
    why: dict[str, str]
    unresolved: list[str]
    """The tables that stop a run."""
    sources: list[str]
    inputs: dict[str, TableInput] = field(default_factory=dict)

    def why_unresolved(self) -> str:
        return " ".join(self.why[name] for name in self.unresolved)

    def of_kind(self, kind: str) -> list[str]:
        return [name for name, table in self.plan.tables.items() if table.kind == kind]

    def request_for(self, name: str, params: Mapping[str, Any]) -> dict[str, Any]:
        """Describes a table that an agent must stage. `params` have been checked."""
        contract, binding = self.strategy.contract, self.plan.tables[name].binding
        table, hint = contract.requires.tables[name], binding.query_template
        with suppress(UsageError):  # The agent can fill in what we refuse to.
            hint = render(hint, TemplateValues(params, contract.params))
        fields = [
            {
                "name": key,
                "type": column.type,
                **column.model_dump(include={"semantic", "description", "optional"}, exclude_defaults=True),
                **({"source_field": mapping.path} if (mapping := binding.field_map.get(key)) and mapping.path else {}),
            }
            for key, column in table.columns.items()
        ]
        request = {"table": name, "mcp_server": binding.mcp_server, "mcp_tool": binding.mcp_tool, "query_hint": hint}
        more = binding.model_dump(include={"index", "backend", "config_key"})
        more |= table.model_dump(include={"description", "optional", "events"})
        return {**request, "fields": fields, **{key: value for key, value in more.items() if value}}


class Planner:
    def __init__(self, project: Project, graph_sources: ReadGraphSources) -> None:
        self._project, self._graph_sources = project, graph_sources
        self._declared = project.config.sources

    async def plan(
        self, strategy: LoadedStrategy, inputs: Mapping[str, TableInput] | None = None, passed: Collection[str] = ()
    ) -> StrategyPlan:
        """`inputs` are the caller's table references, which take the place of any binding."""
        sources = Sources(tables=dict.fromkeys(inputs or (), ""), passed=passed)
        if not strategy.contract.requires.tables:
            return _plan(strategy, sources, self._declared, tuple)
        planned = await to_thread.run_sync(_plan, strategy, sources, self._declared, cache(self._graph_sources))
        given = {name: self._given_plan(strategy, name, table) for name, table in (inputs or {}).items()}
        return replace(
            planned, plan=replace(planned.plan, tables=planned.plan.tables | given), inputs=dict(inputs or {})
        )

    def _given_plan(self, strategy: LoadedStrategy, name: str, table: TableInput) -> TablePlan:
        """A source's fields are matched by their semantic tags where those fit, and otherwise by name."""
        declared = strategy.contract.requires.tables[name]
        if table.events not in (None, declared.events):
            raise UsageError(f"Table {name!r} of {strategy.name} is not of {clip(str(table.events), 80)!r} events.")
        if not table.source:
            return table.plan
        binding, source = table.plan.binding, self._declared[table.source]
        paths = tagged_paths(name, declared, table.source, source)
        # A dataset's values were read as the source says when it was loaded.
        by_tags = (
            SourceBinding.model_validate({"field_map": paths}) if table.dataset else source.binding_for(paths)
        ).field_map
        return replace(table.plan, binding=binding.model_copy(update={"field_map": by_tags | binding.field_map}))

    def runnable(self, strategies: Sequence[LoadedStrategy]) -> list[LoadedStrategy]:
        """Those whose tables all resolve. It may wait for the graph."""
        written = cache(self._graph_sources)

        def resolves(strategy: LoadedStrategy) -> bool:
            try:
                return not _plan(strategy, Sources(), self._declared, written).unresolved
            except FractaError:
                return False

        return list(filter(resolves, strategies))

    def sources_of(self, strategy: LoadedStrategy) -> tuple[str, ...]:
        """Those that its contract names, and the declared ones that its tables resolve to."""
        resolved: list[str] = []
        if self._declared:
            with suppress(FractaError):
                resolved = _plan(strategy, Sources(), self._declared, tuple).sources
        return tuple(dict.fromkeys([*strategy.contract.requires.sources, *resolved]))

    def prepare(self, planned: StrategyPlan, warnings: Sequence[str], grants: Grants) -> Prepared:
        strategy, bundle = planned.strategy, planned.strategy.entry
        assert isinstance(bundle, Bundle)
        return Prepared(
            bundle=bundle.model_copy(update={"binding": strategy.binding}),
            plan=replace(planned.plan, warnings=(*warnings, *bundle.warnings, *planned.plan.warnings)),
            graph_name=self._project.config.connections.falkordb.graph_name,
            trusted=grants.trusted,
            external_access=grants.external_access,
        )


def _plan(
    strategy: LoadedStrategy, sources: Sources, declared: Mapping[str, DeclaredSource], written: ReadGraphSources
) -> StrategyPlan:
    contract, binding = strategy.contract, strategy.parsed_binding()
    plan = plan_tables(contract, binding, sources)
    why = {name: _WHY.get(table.kind, f"{strategy.binding_path} binds it") for name, table in plan.tables.items()}
    resolved, unresolved, names = {}, [], []
    for name in [name for name, table in plan.tables.items() if table.kind in ("missing", "absent")]:
        try:
            match = _match(strategy, name, declared, written)
            resolved[name], why[name] = match.binding, match.why
            names += [match.source] if match.source else []
        except UnresolvedError as error:
            why[name] = error.text("tool")
            if isinstance(error, AmbiguousSourceError) or not contract.requires.tables[name].optional:
                unresolved.append(name)
    if resolved:
        plan = plan_tables(contract, binding, sources._replace(resolved=resolved))
    return StrategyPlan(strategy, plan, why, unresolved, names)


def _match(
    strategy: LoadedStrategy, name: str, declared: Mapping[str, DeclaredSource], written: ReadGraphSources
) -> SourceMatch:
    """Falls back on the contract's `discovery.mcp_hints` where no source fits."""
    contract = strategy.contract
    log_types = strategy.entry.log_types.get(contract.requires.tables[name].events or "", [])
    try:
        match = match_source(contract, name, declared, written, log_types)
    except UnresolvedError as error:
        hints = contract.discovery.mcp_hints if contract.discovery else []
        hint = next((each for each in hints if each.stage_as == name), None)
        if hint is None or isinstance(error, AmbiguousSourceError):
            raise
        server, _, tool = hint.tool.rpartition(".")
        advice = {"mcp_server": server or None, "mcp_tool": tool or None, "query_template": hint.purpose or None}
        binding = SourceBinding.model_validate({"fetch_mode": "mcp", **advice})
        return SourceMatch(binding, "discovery.mcp_hints names it")
    asked = match.binding.mcp_args or [match.binding.index, match.binding.query_template]
    if match.binding.stager == "fetch" and (errors := check_templates(asked, contract.params)):
        raise UnresolvedError(f"Table {name!r} cannot be fetched: {match.why}, but {' '.join(errors)}")
    return match
