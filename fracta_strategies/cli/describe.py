"""The `describe` command."""

import shlex
from collections.abc import Iterator, Sequence

from fracta_strategies.analysis.dag import Dag, read_dag
from fracta_strategies.analysis.summaries import allowed_values, default_value, details, needs
from fracta_strategies.cli.options import JsonOption, StrategiesOption, StrategyArgument
from fracta_strategies.definition.contract import Contract, Table
from fracta_strategies.definition.discovery import Roots, locate
from fracta_strategies.definition.files import BindingFile, Definition, own_binding
from fracta_strategies.errors import DefinitionError
from fracta_strategies.util.terminal import console, print_json, say, styled, table, warn


def describe(strategy: StrategyArgument, strategies: StrategiesOption = None, as_json: JsonOption = False) -> None:
    """Show a strategy's params, tables and steps. Runs none of its code.

    \b
    Example:
      fracta-strategies describe beacon-hunt
    """
    definition = locate(strategy, Roots.chosen(strategies))
    dag, binding = read_dag(definition.directory), own_binding(definition.directory)
    if dag.problems:
        raise DefinitionError(dag.problems)
    warnings = [str(problem) for problem in (*definition.warnings, *(binding.warnings if binding else ()))]
    if as_json:
        more = {"path": str(definition.directory)} | ({"warnings": warnings} if warnings else {})
        print_json(details(definition.contract, dag) | more)
        return
    _print_head(definition)
    _print_params(definition.contract)
    for name, declared in definition.contract.requires.tables.items():
        _print_table(name, declared, binding)
    _print_steps(dag)
    _heading("To run it")
    say(shlex.join(_command(strategy, definition.contract, binding)))
    for warning in warnings:
        warn(warning)


def _print_head(definition: Definition) -> None:
    contract, screen = definition.contract, console()
    tags = styled(", ".join(contract.tags), "cyan")
    screen.print(styled(contract.name, "bold"), styled(contract.version, "dim"), tags)
    say(str(definition.directory), "dim")
    if contract.description:
        screen.print(styled(f"\n{contract.description.strip()}", lines=True))
    if uses := needs(contract):
        screen.print(styled(f"It uses {'; '.join(uses)}."))


def _print_params(contract: Contract) -> None:
    rows = [
        (name, param.type, default_value(param), _notes(param.description, "Allowed", allowed_values(param)))
        for name, param in contract.params.items()
    ]
    if rows:
        _heading("Params")
        _print_rows(("Name", "Type", "Default", "Description"), rows)


def _print_table(name: str, declared: Table, binding: BindingFile | None) -> None:
    _heading(f"Table {name}{' (optional)' if declared.optional else ''}")
    entry = binding.binding.source_bindings.get(name) if binding else None
    sources = {"fetch": f"Fetched with {entry and entry.tool}.", "agent": "Staged by an agent."}
    source = sources.get(entry.stager, "Made by the steps.") if entry else ""
    events = f"Its rows are {declared.events} events: see `log-types`." if declared.events else ""
    if words := " ".join(f"{declared.description} {events} {source}".split()):
        console().print(styled(words))
    rows = []
    for column, kind in declared.columns.items():
        notes = _notes(kind.description, "Also found as", ", ".join(declared.own_aliases(column)))
        rows.append((column + (" (optional)" if kind.optional else ""), kind.type, notes))
    if rows:
        _print_rows(("Column", "Type", "Description"), rows)
    else:
        say("It has whatever columns its source has.")


def _print_steps(dag: Dag) -> None:
    _heading("Steps")
    if dag.unknown:
        console().print(styled(f"The DAG cannot be known without running the code: {dag.reason}.", "yellow"))
        return
    rows = [(step.name, step.title, ", ".join(step.depends)) for step in dag.steps]
    _print_rows(("Step", "Title", "Depends on"), rows)
    say(f"They run in this order, and the result is the value of {dag.steps[-1].name}.", "dim")


def _command(strategy: str, contract: Contract, binding: BindingFile | None) -> Iterator[str]:
    yield from ("fracta-strategies", "run", strategy)
    for name, param in contract.params.items():
        if param.required and param.default is None:
            yield from ("-p", f"{name}=VALUE")
    entries = binding.binding.source_bindings if binding else {}
    for name, declared in contract.requires.tables.items():
        if not declared.optional and (name not in entries or entries[name].stager == "agent"):
            yield from ("--table", f"{name}=PATH")
    if contract.requires.mcp or any(entry.stager == "fetch" for entry in entries.values()):
        yield from ("--mcp-config", "FILE")


def _notes(description: str, label: str, more: str) -> str:
    return " ".join(f"{description} {f'{label}: {more}.' if more else ''}".split())


def _heading(title: str) -> None:
    say(f"\n{title}", "bold cyan")


def _print_rows(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table, without its empty columns."""
    filled = [index for index in range(len(headers)) if any(row[index] for row in rows)]
    console().print(table([headers[i] for i in filled], [[row[i] for i in filled] for row in rows]))
