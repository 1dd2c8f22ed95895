"""The files of a new strategy. They are written atomically, and only if their case passes."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fracta_strategies.definition.contract import check_name
from fracta_strategies.definition.discovery import Roots, scan
from fracta_strategies.definition.files import CODE, CONTRACT
from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.scaffold.draft import FIXTURE_ROWS, Draft, draft_table
from fracta_strategies.testing.cases import case_files
from fracta_strategies.testing.runner import run_case
from fracta_strategies.testing.yaml_text import yaml_text
from fracta_strategies.util.sql import identifier

_RENAME = "Choose another name."
_SYNTHETIC_ROWS = [
    {"ts": f"2024-01-01T09:{minute:02}:00Z", "src_ip": f"192.0.2.{host}", "action": action}
    for minute, (host, action) in enumerate([(7, "deny"), (7, "deny"), (8, "allow"), (7, "allow"), (9, "deny")])
]

_CODE = '''from fracta_strategies import Strategy, step


class {cls}(Strategy):
    @step("Count rows by {key}")
    def counts(self, ctx):
        ctx.duckdb.execute("""
            CREATE TABLE {counts} AS
            SELECT {column}, count(*) AS {count} FROM {table} GROUP BY ALL
        """)

    @step("Report the busiest", depends=["counts"])
    def report(self, ctx):
        # Break every tie in ORDER BY, so that the same rows always give the same answer.
        top = ctx.rows(
            """FROM {counts} ORDER BY {count} DESC, {column} LIMIT ?""",
            [ctx.params["limit"]],
        )
        [(total,)] = ctx.duckdb.execute("SELECT count(*) FROM {counts}").fetchall()
        return {{"top": top, "top_total": total}}
'''

_CASE = """# `fracta-strategies test --update` rewrites `expect` after an intended change.
params: {{limit: 3}}
tables:
  {table}: ../fixtures/{table}.parquet
"""

_README = """Say here when to use this strategy, how to read its result, and what it misses.

```sh
fracta-strategies run {name} --table {table}=PATH
```
"""


def create_strategy(name: str, root: Path, source: tuple[str, str] | None) -> tuple[Path, list[str]]:
    """Return its directory and warnings. `source` is a table name and a file; without it, the rows are synthetic."""
    table, location = source or ("events", "")
    directory = free_directory(name, root)
    _checked_name(table)
    with _drafting(directory) as draft:
        warnings = _write(draft, name, table, location)
    if source:
        fixture = directory / "fixtures" / f"{table}.parquet"
        warnings.append(f"{fixture} holds up to {FIXTURE_ROWS} rows of your file. Read them before you share it.")
    return directory, warnings


def write_strategy(directory: Path, files: Mapping[str, str]) -> None:
    """`files` are texts by relative path, and `directory` is from `free_directory`."""
    with _drafting(directory) as draft:
        for path, text in files.items():
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(text, encoding="utf-8")
        for outcome in (run_case(path, Roots()) for path in case_files(draft)):
            if not outcome.passed:
                raise FractaError(
                    f"Nothing was written, since its case fails: {outcome.failures[0]}", code="no_test_case"
                )


def free_directory(name: str, root: Path) -> Path:
    """Where a strategy of this name goes. Raises UsageError if the name is wrong or taken."""
    directory = root / _checked_name(name).replace("-", "_").lstrip("_")
    if taken := [each.directory for each in scan(Roots((root,))) if each.name == name]:
        raise UsageError(f"A strategy named {name!r} is already in {taken[0]}.", code="name_taken", hint=_RENAME)
    if directory.exists():
        raise UsageError(f"{directory} already exists.", code="name_taken", hint=_RENAME)
    return directory


def _checked_name(name: str) -> str:
    try:
        return check_name(name)
    except ValueError as error:
        raise UsageError(f"{str(error).capitalize()}.") from None


@contextmanager
def _drafting(directory: Path) -> Iterator[Path]:
    """Gives a directory to make, which is moved into place if nothing is raised."""
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".new-", dir=directory.parent) as folder:
            yield Path(folder, directory.name)
            Path(folder, directory.name).rename(directory)
    except OSError as error:
        raise UsageError(f"Cannot write {directory}: {error.strerror}.") from None


def _write(directory: Path, name: str, table: str, location: str) -> list[str]:
    for folder in ("fixtures", "tests"):
        (directory / folder).mkdir(parents=True)
    if not location:
        location = str(directory.with_name(".synthetic.json"))
        Path(location).write_text(json.dumps(_SYNTHETIC_ROWS), encoding="utf-8")
    draft = draft_table(table, location, directory / "fixtures" / f"{table}.parquet")
    for path, text in {
        CONTRACT: yaml_text(_contract(name, table, draft)),
        CODE: _code(name, table, draft.key),
        "README.md": _README.format(name=name, table=table),
        "tests/first.yaml": _CASE.format(table=table),
    }.items():
        (directory / path).write_text(text, encoding="utf-8")
    outcome = run_case(directory / "tests/first.yaml", Roots(), update=True)
    if not outcome.passed:
        raise FractaError(f"Nothing was written, since the draft does not run: {outcome.failures[0]}")
    return draft.warnings


def _contract(name: str, table: str, draft: Draft) -> dict[str, Any]:
    columns = {key: {"type": each.type} | each.model_dump(exclude_defaults=True) for key, each in draft.columns.items()}
    return {
        "name": name,
        "version": "0.1.0",
        "description": f"Counts the rows of {table} by {draft.key}.",
        "tags": ["hunt"],
        "params": {"limit": {"type": "int", "default": 20, "min": 1, "description": "The longest that a list may be."}},
        "requires": {"tables": {table: {"columns": columns}}},
    }


def _code(name: str, table: str, key: str) -> str:
    cls = "".join(filter(str.isalnum, name.title()))
    return _CODE.format(
        cls=cls if cls.isidentifier() and cls not in ("Strategy", "None", "True", "False") else "Count",
        key=key,
        column=identifier(key),
        table=identifier(table),
        counts="tally" if table.lower() == "counts" else "counts",
        count="row_count" if key == "events" else "events",
    )
