"""`ctx`, the first argument of every step."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from duckdb import ConnectionException, DuckDBPyConnection

from fracta_strategies.errors import FractaError
from fracta_strategies.staging.dataset import TableReceipt
from fracta_strategies.util.json_values import records
from fracta_strategies.util.sql import identifier

if TYPE_CHECKING:
    from fracta_strategies.connections.mcp.client import MCPGatewayClient
    from fracta_strategies.sigma.records import StagedRecords
    from fracta_strategies.sigma.rules import RuleSet

_INCOMING = "fracta_incoming_rows"


@dataclass
class StrategyContext:
    """One run's DuckDB and params, and its graph and tools where it has them."""

    duckdb: DuckDBPyConnection = None  # type: ignore[assignment]  # None only in a test of steps that run no SQL
    params: dict[str, Any] = field(default_factory=dict)
    graph: Any = None
    mcp: "MCPGatewayClient | None" = None
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    _call: Callable[[str, Mapping[str, Any], Mapping[str, str]], Any] | None = field(
        default=None, init=False, repr=False
    )
    _receipts: Mapping[str, TableReceipt] = field(default_factory=dict, init=False, repr=False)
    _sigma: "Mapping[str, tuple[RuleSet, StagedRecords]]" = field(default_factory=dict, init=False, repr=False)

    def receipt(self, table: str) -> dict[str, Any]:
        """What staging says of a table, such as `other_events`. It has every member, also those that are 0 or empty.

        For a table that was not staged, they all are.
        """
        return asdict(self._receipts.get(table) or TableReceipt())

    def rows(self, sql: str, params: Sequence[Any] | Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
        """A query's rows as dicts. Pass values through `params`, for `?` or `$name`. Unused names are ignored."""
        if isinstance(params, Mapping):
            # As in DuckDB, the params are for the last statement, and their letter case does not matter.
            statements = self.duckdb.extract_statements(sql)
            used = {name.lower() for statement in statements[-1:] for name in statement.named_parameters}
            params = {name: value for name, value in params.items() if str(name).lower() in used}
        answer = self.duckdb.execute(sql, params)
        return records([column[0] for column in answer.description or ()], answer.fetchall())

    def stage(self, name: str, rows: Any, columns: Mapping[str, str] | Sequence[str] | None = None) -> None:
        """Make or replace a table from dicts, an Arrow table or a data frame.

        `columns` gives the table's names, or its names and types, and so lets `rows` be empty.
        """
        from fracta_strategies.staging.rows import to_arrow
        from fracta_strategies.staging.step_tables import declared_columns, select_columns

        drop_result(self.duckdb)
        declared = None if columns is None else declared_columns(self.duckdb, name, columns)
        self.duckdb.register(_INCOMING, to_arrow(rows, declared))
        try:
            select = select_columns(self.duckdb, name, _INCOMING, declared) if declared else f"FROM {_INCOMING}"
            self.duckdb.execute(f"CREATE OR REPLACE TABLE {identifier(name)} AS {select}")
        finally:
            self.duckdb.unregister(_INCOMING)

    def run_strategy(
        self, name: str, params: Mapping[str, Any] | None = None, tables: Mapping[str, str] | None = None
    ) -> Any:
        """Run another strategy in its own DuckDB and return its result. Raises FractaError if it fails.

        `tables` maps its table names to ours. Tables with the same name are passed by default.
        """
        if self._call is None:
            raise FractaError("ctx.run_strategy needs a full run.", hint="Use fracta_strategies.run(), not execute().")
        return self._call(name, params or {}, tables or {})


def misuse_hint(error: object, ctx: StrategyContext, *, requires_graph: bool) -> str:
    """For a step that used a member that `ctx` does not have, or one that is None in this run."""
    if not isinstance(error, AttributeError):
        return ""
    if error.obj is ctx:
        members = ", ".join(name for name in dir(ctx) if not name.startswith("_"))
        return f"ctx has: {members}. For SQL, use ctx.rows(sql, params)."
    if error.obj is None and ctx.graph is None and error.name in ("query", "ro_query"):
        if requires_graph:
            return "ctx.graph is None: requires.graph is set, but this run has no graph."
        return "ctx.graph is None unless contract.yaml sets requires.graph: true."
    if error.obj is None and ctx.mcp is None and error.name in ("call_tool", "list_tools"):
        return "ctx.mcp is None, since this run was given no tools. To fetch a table, use a binding."
    return ""


def drop_result(db: DuckDBPyConnection) -> None:
    """After `fetchone()` a result is still open, and until it is replaced DuckDB refuses all but `execute()`."""
    with suppress(ConnectionException):  # A step may have closed it.
        db.execute("")
