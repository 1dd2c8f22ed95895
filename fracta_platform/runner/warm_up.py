"""Work that is done before a request comes, so that no run waits for it."""

import importlib
import pkgutil
import tempfile
from contextlib import suppress
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_platform.runner.results import outcome_of
from fracta_platform.runner.sandbox.support import why_unavailable
from fracta_strategies import Contract
from fracta_strategies.host import CODE, Definition, Environment, Job, Model, Plan, execute, find_log_types, no_calls

_FORMATS = "fracta_strategies.staging.formats"
_PRELOADED = (
    "concurrent.futures.thread",
    "fracta_strategies.connections.mcp.client",
    "fracta_strategies.connections.graph.relay",
    "fracta_strategies.connections.mcp.payload",
    "fracta_strategies.staging.fetch.completeness",
    "fracta_strategies.staging.fetch.fetcher",
    "fracta_strategies.staging.log_types.events",
    "fracta_strategies.staging.pipeline",
    "fracta_strategies.staging.rows",
    "fracta_strategies.staging.wrappers.unwrapping",
    "msgspec.json",
    "zlib_ng.gzip_ng",
)

# External access keeps the database from being locked down, which could not be undone for the real run.
_REHEARSAL_CONTRACT = '{"name": "rehearsal", "version": "1", "requires": {"external_access": true}}'
_REHEARSAL_CODE = """
from fracta_strategies import Strategy, step

class Rehearsal(Strategy):
    @step("Count")
    def count(self, ctx):
        return ctx.rows("SELECT range > 0 AS key, count(*) AS n FROM range(2) GROUP BY key ORDER BY n")
"""
_NO_MEMORY_LIMIT = "1000TB"  # A low one would also lower the number of threads.
_REHEARSAL_RESULT_BYTES = 10_000


def preload() -> None:
    """Import and parse what runs need. Called once, before any fork."""
    formats = pkgutil.iter_modules(importlib.import_module(_FORMATS).__path__, f"{_FORMATS}.")
    for module in (*_PRELOADED, *(each.name for each in formats)):
        with suppress(ImportError):
            importlib.import_module(module)
    for file in find_log_types().values():  # Each keeps what it has parsed, and so does each event kind.
        _ = file.signature, [file.check_columns(kind) for kind in file.kinds]
    _build_validators(Model)
    if not why_unavailable():
        from fracta_platform.runner.sandbox import confinement

        confinement.preload()


def _build_validators(base: type[Model]) -> None:
    """These models build theirs on first use, which would be in every run."""
    for model in base.__subclasses__():
        model.model_rebuild()
        _build_validators(model)


def rehearse(db: DuckDBPyConnection) -> bytes:
    """Run a tiny strategy of our own in a spare process. Its first run is slow, since a fork copies what it touches."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / CODE).write_text(_REHEARSAL_CODE)
        job = Job(Definition(folder, Contract.model_validate_json(_REHEARSAL_CONTRACT)), {}, Plan(tables={}))
        result = execute(job, Environment(no_calls, memory_limit=_NO_MEMORY_LIMIT, database=db, scratch=folder))
    return outcome_of(result, "", _REHEARSAL_RESULT_BYTES).encoded()
