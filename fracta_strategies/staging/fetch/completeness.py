"""Whether a table that came from replies, live or saved, has all its rows, and what to tell the user if not."""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.staging.dataset import TableReceipt
from fracta_strategies.staging.fetch.paginator import Page, Pager
from fracta_strategies.staging.parsing.signals import HAS_MORE, TOKENS, TOTALS, Signal, is_loss, normalized
from fracta_strategies.staging.reader import Reader, SourceFile
from fracta_strategies.util.text import clip

MAX_SHOWN_SIGNALS = 3
# Enough of a row to see whether it is an Elasticsearch hit.
HIT_OPENING_BYTES = 64 * 1024


def report(binding: SourceBinding, receipt: TableReceipt, pager: Pager, is_live: bool) -> list[str]:
    """Put the pager's verdict on the receipt. Returns its warnings."""
    receipt.stop_reason = pager.stop_reason
    if pager.stop_reason and (pager.total or 0) > receipt.rows:
        receipt.total = pager.total
    alarm = [_alarm(binding, pager.alarms, is_live)] if pager.alarms else []
    return [*pager.warnings, *alarm]


def judge_saved(pages: Sequence[Page]) -> Pager:
    """Saved replies come in no known order. Those with the same total count as pages of one answer."""
    answers: dict[int | None, list[Page]] = {}
    for page in pages:
        total = page.total if page.total is not None else page.signals.total and page.signals.total.value
        answers.setdefault(total if total and total > page.rows else None, []).append(page)
    pagers = [_check_answer(answer) for answer in answers.values()]
    verdict = next((pager for pager in pagers if pager.stop_reason), pagers[0])
    verdict.rows = sum(page.rows for page in pages)
    if len(pagers) > 1:
        verdict.total = None
    return verdict


def _check_answer(pages: Sequence[Page]) -> Pager:
    last = min(pages, key=_indicates_more)
    incomplete = [signal for page in pages for signal in page.signals.incomplete]
    pager = Pager(None, sys.maxsize)
    pager.pages = len(pages) - 1
    pager.take(
        replace(
            last,
            rows=sum(page.rows for page in pages),
            truncated=any(page.truncated for page in pages),
            signals=replace(last.signals, incomplete=incomplete),
        )
    )
    return pager


def _indicates_more(page: Page) -> bool:
    return bool(page.has_more or page.signals.more or (page.signals.token and not page.signals.is_last))


def check_ids(
    binding: SourceBinding,
    db: DuckDBPyConnection,
    pager: Pager,
    files: Sequence[SourceFile],
    readers: Callable[[Sequence[SourceFile]], list[Reader]],
) -> None:
    """Tell the pager of an id that several rows have."""
    paths = [binding.id_path] if binding.id_path else ["_index", "_id"]
    if not pager.rows or not (binding.id_path or any(map(_holds_hits, files[:1]))):
        return
    selects = []
    for reader in readers(files):
        found = [reader.fields([path]) for path in paths]
        if all(found):
            parts = [f"coalesce({', '.join(f'CAST({each.sql} AS VARCHAR)' for each in fields)})" for fields in found]
            joined = " || '/' || ".join(parts)
            selects.append(f"SELECT {joined} AS id FROM ({reader.records()})")
    with_id, repeated = 0, None
    if selects:
        counts = f"SELECT id, count(*) AS n FROM ({' UNION ALL '.join(selects)}) WHERE id IS NOT NULL GROUP BY id"
        [(with_id, repeated)] = db.execute(f"SELECT count(*), min(id) FILTER (n > 1) FROM ({counts})").fetchall()
    if repeated is not None:
        pager.note_change(f"several rows have the {'/'.join(paths)} {clip(repeated, 100)!r}")
    elif binding.id_path and not with_id:
        pager.warnings.append(f"no row has its id_path, {binding.id_path}, so repeated rows may go unnoticed.")


def _holds_hits(file: SourceFile) -> bool:
    with file.path.open("rb") as rows:
        opening = rows.read(HIT_OPENING_BYTES)
    return b'"_id"' in opening and b'"_index"' in opening


def _alarm(binding: SourceBinding, alarms: Sequence[Signal], is_live: bool) -> str:
    shown = alarms[:MAX_SHOWN_SIGNALS]
    said = f"the {'' if is_live else 'saved '}reply says that rows are missing: {', '.join(map(str, shown))}."
    ignore = f"If that is not what it means, add ignore_signals: {json.dumps([clip(s.path, 80) for s in shown])}."
    if not (pagination := _pagination(alarms)):
        return f"{said} {ignore}"
    if binding.pagination:
        return f"{said} {'Check the binding against' if is_live else 'Fetch every page, with'} {pagination}. {ignore}"
    return f"{said} To fetch the rest, add {pagination} to the binding, with the tool's own *_param names. {ignore}"


def _pagination(alarms: Sequence[Signal]) -> str | None:
    """The paging that the signals suggest. None if they report only rows that paging cannot recover."""
    keys = {}
    for path, value in alarms:
        name = normalized(path.removesuffix(".value").rpartition(".")[2])
        if name in TOKENS | {"after", "offset"}:
            keys["next_cursor_path"] = path
        elif name in HAS_MORE:
            keys["has_more_path"] = path
        elif name in TOTALS | {"count"} and isinstance(value, int):
            keys["total_path"] = path
    if not keys and all(map(is_loss, alarms)):
        return None
    members = {"mode": "cursor" if "next_cursor_path" in keys else "offset"} | keys
    written = (f"{key}: {json.dumps(path) if path[0] in '@$' else clip(path, 80)}" for key, path in members.items())
    return f"pagination: {{{', '.join(written)}}}"
