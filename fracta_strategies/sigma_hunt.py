"""`match_sigma_rules`: a step's way to run the contract's `sigma: rules` table on its `sigma: events` table."""

from bisect import bisect_right
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

from fracta_strategies.context import StrategyContext
from fracta_strategies.errors import UsageError
from fracta_strategies.util.sql import identifier
from fracta_strategies.util.text import clip

if TYPE_CHECKING:
    from fracta_strategies.sigma.records import StagedRecords

MIN_RECORDS_FOR_THREADS = 500_000
"""A hunt is hundreds of short queries. On a smaller log, more threads add more CPU time than they save in waiting."""


def match_sigma_rules(
    ctx: StrategyContext,
    table: str,
    *,
    min_level: str = "medium",
    rule: str | None = None,
    limit: int = 20,
    examples: int = 3,
) -> dict[str, Any]:
    """`findings`, `findings_total`, `rules_matched` and `coverage`. `rule`, an id or a title, overrides `min_level`."""
    from fracta_strategies.sigma import Records, hunt
    from fracta_strategies.staging.threads import one_thread

    if table not in ctx._sigma:
        raise UsageError(f"Table {clip(table, 140)!r} was not staged for Sigma rules.", hint="Give it sigma: events.")
    given, staged = ctx._sigma[table]
    rules = given.only(rule) if rule else given.at_least(min_level)
    records = Records(identifier(table), staged.fields)
    [(count,)] = ctx.duckdb.execute(f"SELECT count(*) FROM {records.table}").fetchall()
    with one_thread(ctx.duckdb) if count < MIN_RECORDS_FOR_THREADS else nullcontext():
        result = hunt(ctx.duckdb, records, rules, staged.sources, limit=limit, examples=examples)
    for finding in result.findings:
        finding["examples"] = [_placed(example, staged) for example in finding["examples"]]
    read_by_all = any(not any(each.logsource) for each in rules.rules)
    return {
        "findings": result.findings,
        "findings_total": sum(result.rules_matched.values()),
        "rules_matched": result.rules_matched,
        "coverage": {
            **result.coverage.summary(),
            "rules_left_out": len(given.rules) - len(rules.rules),
            "records_without_source": 0 if read_by_all else staged.without_source,
        },
    }


def _placed(example: dict[str, Any], staged: "StagedRecords") -> dict[str, Any]:
    record = example.pop("record")
    start, label = staged.files[bisect_right(staged.files, record, key=lambda file: file[0]) - 1]
    return {"file": label if len(label) <= 120 else f"...{label[-117:]}", "row": record - start + 1, **example}
