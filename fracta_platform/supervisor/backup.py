"""Backups: a ZIP file with a manifest, and each table and each part of the graph as JSON Lines.

A backup is taken beside a running platform, and appears complete or not at all. A restore changes nothing in the SQL
store unless all of it succeeds, and never overwrites data.
"""

import io
import json
import os
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import sqlalchemy as sa
from pydantic import BaseModel

from fracta_platform.config.graph_location import embeds_graph, locate_graph
from fracta_platform.config.project import Project
from fracta_platform.errors import BadRequestError, ConflictError, NotFoundError
from fracta_platform.knowledge.exporter import PARTS, read_graph, snapshot
from fracta_platform.knowledge.history import COPY_SECONDS
from fracta_platform.knowledge.importer import import_graph, import_parts
from fracta_platform.store import copying
from fracta_platform.store.database import open_store
from fracta_platform.store.migrations import revisions
from fracta_platform.store.registry import all_servers
from fracta_platform.supervisor.record import SupervisorRecord
from fracta_platform.util.times import iso_time
from fracta_strategies.errors import FractaError
from fracta_strategies.host import counted, listing, open_graph

if TYPE_CHECKING:
    from fracta_strategies.host import Graph

_MANIFEST = "manifest.json"
_FORMATS = ("fracta-backup-1", "fracta-backup-2")  # the first has the graph as one document, graph.json
_DAMAGE = (BadZipFile, EOFError, KeyError, ValueError, zlib.error, sa.exc.IntegrityError)


class Manifest(BaseModel):
    format: str = _FORMATS[-1]
    fracta_version: str
    schema_revision: str
    created_at: str
    rows: dict[str, int] = {}
    graph: dict[str, int] | None = None


@dataclass
class BackupSummary:
    """What a backup or a restore held."""

    rows: dict[str, int]
    graph: dict[str, int] | None
    warnings: list[str] = field(default_factory=list)


def back_up(project: Project, path: Path, *, with_graph: bool = True) -> BackupSummary:
    if os.path.lexists(path):
        raise ConflictError(
            f"{path} exists, and a backup overwrites nothing.", code="file_exists", hint="Choose another name."
        )
    if not project.has_store:
        raise NotFoundError(f"there is nothing to back up: the platform has never run in {project.root}.")
    with open_store(project) as store, _new_archive(path) as archive, copying.snapshot(store) as db:
        manifest = Manifest(
            fracta_version=version("fracta-strategies"),
            schema_revision=revisions()[-1],
            created_at=iso_time(store.now()),
        )
        if with_graph and _has_graph(project):
            manifest.graph = _write_graph(archive, project)
        for table in copying.all_tables():
            manifest.rows[table.name] = _write_lines(archive, f"tables/{table.name}", copying.rows_of(db, table))
        archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))
        return BackupSummary(manifest.rows, manifest.graph, _servers_left_out(db))


def restore(project: Project, path: Path, *, with_graph: bool = True) -> BackupSummary:
    try:
        with ZipFile(path) as archive:
            return _restore(project, archive, _manifest_of(archive, path), with_graph)
    except OSError as error:
        raise BadRequestError(f"cannot read {path}: {error.strerror}.") from None
    except _DAMAGE:
        raise BadRequestError(
            f"{path} is damaged, or is not a file that `fracta backup` wrote.", code="invalid_backup"
        ) from None


def _restore(project: Project, archive: ZipFile, manifest: Manifest, with_graph: bool) -> BackupSummary:
    copied = BackupSummary({}, manifest.graph if with_graph else None)
    if copied.graph is not None and not _has_graph(project):
        raise ConflictError(
            "the backup holds a graph, and this project has none.",
            code="no_graph",
            hint="Set one up, or pass --no-graph.",
        )
    with open_store(project) as store, _current_rows(project, archive, manifest) as rows_of, store.write() as db:
        copying.lock_all(db)
        if in_use := copying.tables_in_use(db):
            raise ConflictError(
                f"the state store is not empty (it has {listing(in_use)}), and a restore overwrites nothing.",
                code="store_not_empty",
                hint="Point runtime.state at a new database, or restore in a new folder.",
            )
        for table in copying.all_tables():
            rows = rows_of(table) if store.embedded else _without_nul(rows_of(table), table, copied.warnings)
            copied.rows[table.name] = copying.insert_rows(db, table, rows)
        if copied.graph is not None:
            _restore_graph(project, archive, manifest.format, copied.graph)
        copied.warnings += _servers_left_out(db)
    return copied


@contextmanager
def _current_rows(
    project: Project, archive: ZipFile, manifest: Manifest
) -> Iterator[Callable[[sa.Table], Iterator[copying.Row]]]:
    """Yields a reader of each table's rows in the current schema. An older backup is migrated first."""

    def saved(table: sa.Table) -> Iterator[copying.Row]:
        return _read_lines(archive, f"tables/{table.name}", manifest.rows[table.name])

    def fill(db: sa.Connection, table: sa.Table) -> None:
        copying.insert_rows(db, table, saved(table))

    if manifest.schema_revision == revisions()[-1]:
        yield saved
    else:
        with copying.migrated(manifest.schema_revision, fill, project.state_dir) as db:
            yield partial(copying.rows_of, db)


def _write_graph(archive: ZipFile, project: Project) -> dict[str, int]:
    shared = _graph_url(project) is not None  # else the server is ours alone, and nothing changes under us
    with _graph_of(project) as graph, snapshot(graph) if shared else nullcontext(graph) as frozen:
        counts = {part: _write_lines(archive, f"graph/{part}", items) for part, items in read_graph(frozen).items()}
    return {"nodes": counts["nodes"], "edges": counts["edges"]}


def _restore_graph(project: Project, archive: ZipFile, backup_format: str, counts: dict[str, int]) -> None:
    with _graph_of(project) as graph:
        if backup_format == _FORMATS[0]:
            import_graph(graph, json.loads(archive.read("graph.json")))
        else:
            import_parts(graph, {part: _read_lines(archive, f"graph/{part}", counts.get(part)) for part in PARTS})


def _manifest_of(archive: ZipFile, path: Path) -> Manifest:
    manifest = Manifest.model_validate_json(archive.read(_MANIFEST))
    if manifest.format not in _FORMATS or manifest.schema_revision not in revisions():
        raise ConflictError(
            f"{path} was written by fracta {manifest.fracta_version}, which is newer than this one.",
            code="newer_schema",
            hint="Restore it with that version, or a later one.",
        )
    return manifest


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    """Readable by its owner alone, and given its name only once it is complete and on disk."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".fracta-backup-") as folder:
            draft = Path(folder, path.name)
            draft.touch(0o600)
            with draft.open("wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED) as archive:
                    yield archive
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise BadRequestError(f"cannot write {path}: {error.strerror}.") from None


def _write_lines(archive: ZipFile, name: str, items: Iterable[dict[str, Any]]) -> int:
    count = 0
    with io.TextIOWrapper(archive.open(f"{name}.jsonl", "w", force_zip64=True), "ascii") as member:
        for item in items:
            member.write(json.dumps(item, separators=(",", ":")) + "\n")
            count += 1
    return count


def _read_lines(archive: ZipFile, name: str, expected: int | None) -> Iterator[dict[str, Any]]:
    count = 0
    with archive.open(f"{name}.jsonl") as member:
        for line in member:
            yield json.loads(line)
            count += 1
    if expected is not None and count != expected:
        raise ValueError(f"{name} has {count} lines, not {expected}")


def _without_nul(rows: Iterator[copying.Row], table: sa.Table, warnings: list[str]) -> Iterator[copying.Row]:
    """SQLite's text may hold NUL, and PostgreSQL's may not."""
    changed = 0
    for row in rows:
        fixed = {
            key: text.replace("\0", "\ufffd") for key, text in row.items() if isinstance(text, str) and "\0" in text
        }
        changed += bool(fixed)
        yield row | fixed
    if changed:
        warnings.append(
            f"PostgreSQL cannot hold NUL, so it became U+FFFD in {counted(changed, 'row')} of {table.name}."
        )


def _has_graph(project: Project) -> bool:
    return embeds_graph(project) or locate_graph(project) is not None


def _graph_url(project: Project) -> str | None:
    """The graph server's URL, unless it is the embedded one and the platform is down."""
    location, record = locate_graph(project), SupervisorRecord.read(project)
    served = location and (not location.embedded or (record and record.supervisor.alive()))
    return location.url if location and served else None


@contextmanager
def _graph_of(project: Project) -> Iterator["Graph"]:
    """The graph's server or, while the platform is down, one started on the embedded graph's files."""
    where = _graph_url(project) or project.state_dir / "graph"
    try:
        with open_graph(where, project.config.connections.falkordb.graph_name, timeout=COPY_SECONDS) as graph:
            yield graph
    except FractaError as error:
        raise ConflictError(f"{error}\nNothing was copied. To copy the SQL store alone, pass --no-graph.") from None


def _servers_left_out(db: sa.Connection) -> list[str]:
    return [
        f"the definition of the server {name} spells out a credential, so it is in no backup. "
        "In another project, add it again with `fracta registry add --replace`."
        for name, row in all_servers(db).items()
        if row.definition is None and not row.declared
    ]
