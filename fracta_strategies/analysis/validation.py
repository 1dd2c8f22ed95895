"""Every problem in a strategy that can be found without running it, each at its file and line."""

import ast
import importlib.util
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path

from fracta_strategies.analysis.dag import read_dag
from fracta_strategies.analysis.symbols import parse
from fracta_strategies.definition.binding import Binding, SourceBinding
from fracta_strategies.definition.contract import Column, Contract, Table
from fracta_strategies.definition.files import BINDING, CODE, CONTRACT, code_files, read_binding, read_definition
from fracta_strategies.definition.links import outside_links
from fracta_strategies.definition.yaml_file import YamlDocument, read_yaml
from fracta_strategies.errors import DefinitionError, Problem, UsageError
from fracta_strategies.execution import database
from fracta_strategies.staging.fetch.adapters import find_adapter
from fracta_strategies.staging.fetch.templates import check_templates
from fracta_strategies.util.text import listing, nearest


def validate_directory(directory: Path) -> list[Problem]:
    """The errors and warnings of the contract, the binding and the code. An error in one file hides none in another."""
    if links := list(outside_links(directory)):  # Stop here: any other check might read through them.
        return links
    problems = list(_code_problems(directory))
    contract = None
    try:
        definition = read_definition(directory)
        contract = definition.contract
        problems += [*definition.warnings, *_contract_problems(contract, read_yaml(directory / CONTRACT))]
    except DefinitionError as error:
        problems += error.problems
    try:
        problems += _binding_problems(directory / BINDING, contract) if os.path.lexists(directory / BINDING) else []
    except DefinitionError as error:
        problems += error.problems
    return in_order(problems)


def name_clashes(directories: Iterable[Path]) -> Iterator[Problem]:
    first: dict[str, Path] = {}
    for directory in directories:
        with suppress(DefinitionError):
            name = read_definition(directory).name
            if not first.setdefault(name, directory).samefile(directory):
                message = f"the name {name!r} is also used by {first[name]}. Rename one"
                yield read_yaml(directory / CONTRACT).problem(("name",), message)


def in_order(problems: Iterable[Problem]) -> list[Problem]:
    """Without duplicates, sorted by file and line."""
    distinct = {str(problem): problem for problem in problems}
    return sorted(distinct.values(), key=lambda problem: (str(problem.path), problem.line or 0))


def _contract_problems(contract: Contract, document: YamlDocument) -> Iterator[Problem]:
    if not contract.description.strip():
        yield document.problem(("description",), "description is missing: agents choose a strategy by it")
    if not contract.tags:
        yield document.problem(("tags",), "tags is missing: give at least one, such as [detection]")
    tables = contract.requires.tables
    for name, table in tables.items():
        for column, declared in table.columns.items():
            if not _is_duckdb_type(declared.type):
                at = ("requires", "tables", name, "columns", column, "type")
                yield document.problem(at, f"column {name}.{column}: {declared.type!r} is not a DuckDB type")
    for index, hint in enumerate(contract.discovery.mcp_hints if contract.discovery else ()):
        if hint.stage_as and hint.stage_as not in tables:
            message = f"stage_as {hint.stage_as!r} is not a table of the contract.{nearest(hint.stage_as, tables)}"
            yield document.problem(("discovery", "mcp_hints", index, "stage_as"), message, warning=True)


@lru_cache(maxsize=256)
def _is_duckdb_type(name: str) -> bool:
    with closing(database.connect()) as db:
        try:
            database.with_checked_types(db, "", Table(columns={"column": Column(type=name)}))
        except UsageError:
            return False
    return True


def _binding_problems(path: Path, contract: Contract | None) -> list[Problem]:
    file, document = read_binding(path), read_yaml(path)
    problems = list(file.warnings)
    if contract:
        for name, entry in file.binding.source_bindings.items():
            problems += _source_problems(name, entry, contract, document)
        problems += _override_problems(file.binding, contract, document)
    return problems


def _source_problems(name: str, entry: SourceBinding, contract: Contract, document: YamlDocument) -> Iterator[Problem]:
    at, tables = ("source_bindings", name), contract.requires.tables
    if name not in tables:
        yield document.problem(at, f"table {name!r} is not in the contract.{nearest(name, tables)}")
    elif columns := tables[name].columns:
        for column in entry.field_map:
            if column not in columns:
                message = f"column {name}.{column} is not in the contract.{nearest(column, columns)}"
                yield document.problem((*at, "field_map", column), message)
    if entry.log_type and name in tables and not tables[name].uses_log_types:
        message = f"table {name!r} has no `events` in the contract, so log_type changes nothing"
        yield document.problem((*at, "log_type"), message, warning=True)
    if entry.stager != "fetch":
        return
    arguments = {(*at, "mcp_args", key): {key: value} for key, value in entry.mcp_args.items()}
    hints = {(*at, "index"): entry.index, (*at, "query_template"): entry.query_template}
    job = {(*at, "job"): [entry.job.poll_args, entry.job.results_args]} if entry.job else {}
    for place, template in ((arguments or hints) | job).items():
        yield from (document.problem(place, message) for message in check_templates(template, contract.params))
    try:
        if entry.response_adapter:
            find_adapter(entry.response_adapter)
    except UsageError as error:
        yield document.problem((*at, "response_adapter"), str(error))


def _override_problems(binding: Binding, contract: Contract, document: YamlDocument) -> Iterator[Problem]:
    for semantic, fields in binding.field_overrides.items():
        for name in fields:
            table = contract.requires.tables.get(name, Table())
            if not any(column.semantic == semantic for column in table.columns.values()):
                message = f"no column of table {name!r} has the semantic {semantic!r}, so this changes nothing"
                yield document.problem(("field_overrides", semantic, name), message, warning=True)


def _code_problems(directory: Path) -> Iterator[Problem]:
    try:
        modules = [name for name in code_files(directory) if name.endswith(".py")]
    except DefinitionError as error:
        yield from error.problems
        return
    own = {part.removesuffix(".py") for name in modules for part in name.split("/")[:1]}
    for name in dict.fromkeys([CODE, *modules]):
        try:
            yield from _missing_imports(directory / name, own)
        except DefinitionError as error:
            yield from error.problems
    dag = read_dag(directory)
    yield from dag.problems
    if dag.unknown:
        message = f"the steps are not checked, since the DAG cannot be known without running: {dag.unknown.message}"
        yield dag.unknown._replace(message=message)
    needed = {name for step in dag.steps for name in step.depends}
    if len(ends := [step.name for step in dag.steps if step.name not in needed]) > 1:
        last = dag.steps[-1]
        message = (
            f"{len(ends)} steps end the DAG ({listing(ends)}), and the result is the value of "
            f"{last.name!r}. Have the step that should give the result depend on the others"
        )
        yield Problem(last.path, last.line, message, "warning")


def _missing_imports(path: Path, own: set[str]) -> Iterator[Problem]:
    """Only a warning: the strategy may be meant to run where other packages are installed."""
    for statement in parse(path).body:
        match statement:
            case ast.Import(names=aliases):
                names = [alias.name for alias in aliases]
            case ast.ImportFrom(module=str(name), level=0):
                names = [name]
            case _:
                continue
        for top in (name.partition(".")[0] for name in names):
            if top not in own and top != "__main__" and importlib.util.find_spec(top) is None:
                yield Problem(path, statement.lineno, f"the module {top!r} is not installed here", "warning")
