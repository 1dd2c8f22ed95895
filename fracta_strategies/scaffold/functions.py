"""`query()` and `profile()`. Their code is imported when they are called, so a strategy's `import *` stays quick."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from fracta_strategies.definition.binding import OnInvalid
from fracta_strategies.definition.discovery import Folders
from fracta_strategies.execution.api import PathLike
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT, MAX_RESULT_ROWS
from fracta_strategies.execution.result import RunResult


def query(
    sql: str,
    *,
    tables: Mapping[str, Any] | None = None,
    params: Mapping[str, Any] | None = None,
    events: Mapping[str, str] | None = None,
    map: Mapping[str, str] | None = None,
    binding: PathLike | None = None,
    on_invalid: OnInvalid | None = None,
    log_type: Mapping[str, str] | None = None,
    year: int | None = None,
    mcp_config: PathLike | None = None,
    gateway: str | None = None,
    now: datetime | str | None = None,
    max_rows: int | None = MAX_RESULT_ROWS,
    output: PathLike | None = None,
    save: str | None = None,
    description: str = "",
    sample: bool = False,
    memory_limit: str = DEFAULT_MEMORY_LIMIT,
    strategies: Folders | None = None,
) -> RunResult:
    """Run one read-only SQL statement. Its rows are the `result`. A failure is a result whose `status` is `error`.

    The options are those of the `query` command. A table is a path, dicts, an Arrow table or a data frame.
    """
    given = {name: value for name, value in locals().items() if value is not None or name == "max_rows"}
    from fracta_strategies.scaffold.query_api import LocalQuery, query_request

    return query_request(LocalQuery(**given))


def profile(
    source: Any,
    *,
    fields: Sequence[str] = (),
    on_invalid: OnInvalid | None = None,
    log_type: str | None = None,
    year: int | None = None,
    max_bytes: int | None = 8000,
    memory_limit: str = DEFAULT_MEMORY_LIMIT,
    strategies: Folders | None = None,
) -> dict[str, Any]:
    """What `profile --json` prints, for a path, dicts, an Arrow table or a data frame. Raises FractaError.

    `fields` are names or globs. With `max_bytes=None`, nothing is left out for its size.
    """
    given = dict(locals())
    from fracta_strategies.scaffold.query_api import local_profile

    return local_profile(**given, audience="python")
