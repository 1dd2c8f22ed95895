"""Rows that an agent stages for a pending table. Each call is one page, checked at once as the run will read it."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from fracta_platform.errors import BadRequestError, NotFoundError
from fracta_platform.runner.results import compact
from fracta_platform.store.sessions import session_rows
from fracta_strategies.host import Column, SourceBinding, Table, database, listing, scratch_folder

MAX_SESSION_BYTES = 64 * 10**6
MAX_PAGES = 1000

_OF_SESSION = session_rows.c.session_id == sa.bindparam("session")
_PAGES = sa.select(*(column for column in session_rows.c if column.name != "content")).where(_OF_SESSION)


@dataclass
class Staged:
    rows: int = 0
    pages: int = 0
    bytes: int = 0
    types: dict[str, str] = field(default_factory=dict)
    """The agent's, for a table whose contract declares no columns."""


def records_of(columns: Sequence[str], data: Sequence[Any]) -> list[dict[str, Any]]:
    if len(set(columns)) < len(columns):
        raise BadRequestError(f"columns has a name twice: {listing(columns)}.")
    for number, row in enumerate(data, 1):
        if isinstance(row, list) and len(row) != len(columns):
            raise BadRequestError(f"Row {number} has {len(row)} cells, and `columns` names {len(columns)}.")
        if not isinstance(row, list | dict):
            raise BadRequestError(f"Row {number} is neither a list of cells nor an object.")
    return [row if isinstance(row, dict) else dict(zip(columns, row, strict=True)) for row in data]


def with_source_fields(records: list[dict[str, Any]], table: Table, binding: SourceBinding) -> list[dict[str, Any]]:
    """An agent may name cells after the contract's columns, where the binding reads fields of other names.

    If it names all of them so, one column's name is never mistaken for another's field.
    """
    from fracta_strategies.host import MISSING, find

    paths = {column: mapping.path for column, mapping in binding.field_map.items() if mapping.path}
    named = all(row.keys() <= table.columns.keys() for row in records)
    return [
        row | {path: row[key] for key, path in paths.items() if key in row and (named or find(row, path) is MISSING)}
        for row in records
    ]


def typed(table: Table, types: Mapping[str, str]) -> Table:
    if table.columns or not types:
        return table
    return table.model_copy(update={"columns": {name: Column(type=kind) for name, kind in types.items()}})


def check(
    name: str, table: Table, binding: SourceBinding, records: list[dict[str, Any]], log_types: Mapping[str, bytes]
) -> list[str]:
    """Raises what staging them would. Returns its warnings. `log_types` are the project's own files."""
    from fracta_strategies.host import RowSource, StagingContext, StagingPlan, stage, write_log_types

    with closing(database.connect()) as db, scratch_folder() as folder:
        own, source = folder / "log-types", RowSource(records, "agent")
        write_log_types(log_types, own)
        plan = StagingPlan(name, source, table.columns, binding, events=table.events, log_type_folders=[own])
        return stage(plan, StagingContext(db, folder)).warnings


def staged(db: sa.Connection, session_id: str) -> dict[str, Staged]:
    tables: dict[str, Staged] = {}
    for page in db.execute(_PAGES, {"session": session_id}):
        table = tables.setdefault(page.table_name, Staged())
        table.rows += page.row_count
        table.pages += 1
        table.bytes += page.byte_count
        table.types |= json.loads(page.types)
    return tables


def add_page(
    db: sa.Connection, session_id: str, name: str, records: list[dict[str, Any]], types: dict[str, str], *, append: bool
) -> Staged:
    """Without `append`, the page replaces the table's earlier ones."""
    if not append:
        db.execute(session_rows.delete().where(_OF_SESSION, session_rows.c.table_name == name), {"session": session_id})
    tables, content = staged(db, session_id), compact(records)
    before = tables.get(name, Staged())
    if sum(table.bytes for table in tables.values()) + len(content) > MAX_SESSION_BYTES or before.pages >= MAX_PAGES:
        raise BadRequestError(
            f"A session holds at most {MAX_SESSION_BYTES // 10**6} MB, in {MAX_PAGES:,} calls a table.",
            code="session_too_large",
            hint="Stage fewer rows or columns, or have an operator bind the table.",
        )
    if before.pages and types != before.types:
        raise BadRequestError("With append, give the same columns and types as in the first call.")
    sizes = {"row_count": len(records), "byte_count": len(content)}
    place = {"session_id": session_id, "table_name": name, "page": before.pages}
    db.execute(session_rows.insert().values(**place, **sizes, types=compact(types), content=content))
    return Staged(before.rows + len(records), before.pages + 1, before.bytes + len(content), types)


def page_of(db: sa.Connection, session_id: str, name: str, page: int) -> str:
    chosen = sa.select(session_rows.c.content).where(session_rows.c.table_name == name, session_rows.c.page == page)
    if (content := db.scalar(chosen.where(_OF_SESSION), {"session": session_id})) is None:
        raise NotFoundError("This run's session has no such rows.")
    return str(content)


def forget(db: sa.Connection, session_id: str) -> None:
    db.execute(session_rows.delete().where(_OF_SESSION), {"session": session_id})
