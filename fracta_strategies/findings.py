"""The parts that every shipped strategy's result shares: capped lists, and a verdict that can be ranked."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from fracta_strategies.util.sql import identifier
from fracta_strategies.util.text import clip, counted

if TYPE_CHECKING:
    from fracta_strategies.context import StrategyContext

MAX_CLAUSES = 3
MAX_VALUE_CHARACTERS = 120

Clauses = Iterable[str | None]


def top_rows(ctx: "StrategyContext", table: str, order: str) -> dict[str, Any]:
    """The table's first `limit` rows under its name, and their true number as `<table>_total`. `order` is SQL."""
    name = identifier(table)
    return {
        table: ctx.rows(f"FROM {name} ORDER BY {order} LIMIT ?", [ctx.params["limit"]]),
        f"{table}_total": ctx.rows(f"SELECT count(*) AS n FROM {name}")[0]["n"],
    }


def clause(count: int, noun: str, rest: str = "", row: Mapping[str, Any] | None = None) -> str | None:
    """A part of a summary, such as "2 hosts with no owner", or None for 0. `row` fills the `{names}` in `rest`."""
    if not count:
        return None
    if row is not None:
        rest = rest.format_map({name: _shown(value) for name, value in row.items()})
    return f"{counted(count, noun)} {rest}".strip()


def query_clause(ctx: "StrategyContext", query: str, noun: str, rest: str) -> str | None:
    """A clause that counts a query's rows, and fills `rest` from the first. The query may use the run's params."""
    [total] = ctx.rows(f"SELECT count(*) AS n FROM ({query})", ctx.params)
    return clause(total["n"], noun, rest, ctx.rows(f"{query} LIMIT 1", ctx.params)[0]) if total["n"] else None


def conclude(
    ctx: "StrategyContext",
    *,
    high: Clauses = (),
    medium: Clauses = (),
    low: Clauses = (),
    gaps: Clauses = (),
    clear: str,
) -> dict[str, Any]:
    """`verdict`, `severity` and `summary`, from what was found and from what could not be judged.

    Empty clauses are ignored. A run with no findings is `clear` only if it has no gaps and its tables are complete.
    """
    levels = {"high": high, "medium": medium, "low": low}
    if found := [(severity, text) for severity, clauses in levels.items() for text in clauses if text]:
        return {"verdict": "findings", "severity": found[0][0], "summary": _sentence("Found", [t for _, t in found])}
    missing = [text for text in gaps if text]
    missing += [f"the records missing from table {name}" for name, table in ctx._receipts.items() if table.partial]
    if missing:
        return {"verdict": "inconclusive", "severity": None, "summary": _sentence("Could not judge", missing)}
    return {"verdict": "clear", "severity": None, "summary": clear}


def _shown(value: Any) -> str:
    return "unknown" if value is None else clip(" ".join(str(value).split()), MAX_VALUE_CHARACTERS)


def _sentence(opening: str, clauses: list[str]) -> str:
    more = ["and more"] if len(clauses) > MAX_CLAUSES else []
    return f"{opening} {'; '.join([*clauses[:MAX_CLAUSES], *more])}."
