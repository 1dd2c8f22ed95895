"""Gives a year to the times of text logs that have none, once all of a table's files are read.

A log's last record decides the year of its first, and a rotated log (`auth.log.2.gz`, `auth.log.1`, `auth.log`) is one
log. So each copy is first written with a mark in place of the year.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from fracta_strategies.staging.parsing.years import YearTracker, assumption
from fracta_strategies.staging.reader import ReadError
from fracta_strategies.util.text import listing

YEAR_MARK = b"\0"
"""JSON text never holds it."""

_MARKED_TIME = re.compile(rb"\0-([0-9-]{5}T[0-9:]{8})")
_ROTATED = re.compile(r"(.*?)(?:\.([0-9]{1,3}))?(?:\.(?:gz|bz2|xz|zst))?", re.S)
_CHUNK_BYTES = 2**20


class YearlessCopy(NamedTuple):
    label: str
    path: Path


def set_years(copies: list[YearlessCopy], given: int | None, now: datetime) -> list[str]:
    """Rewrite the copies with years. Returns what was assumed."""
    spans: dict[tuple[int, int], list[str]] = {}
    for rotated in rotated_logs(copies):
        survey = YearTracker()
        for chunk in (chunk for copy in rotated for chunk in _chunks(copy.path)):
            for time, _ in groupby(_MARKED_TIME.findall(chunk)):
                survey.add(time.decode())
        base = survey.base_year(given, now)
        assert survey.first
        assert survey.last
        first, last = base + survey.first[0], base + survey.last[0]
        if not survey.fits(base):
            message = f"{rotated[-1].label} has no years, and its 29 February does not exist if it starts in {first}."
            raise ReadError(message, code="invalid_value", hint="Give the year that the log starts in.")
        with_years = _in_one_year(first) if first == last else _along_timeline(base)
        for copy in rotated:
            _rewrite(copy.path, with_years)
        spans.setdefault((first, last), []).extend(copy.label for copy in rotated)
    return [assumption(listing(labels, 3), first, last, given) for (first, last), labels in spans.items()]


def rotated_logs(copies: list[YearlessCopy]) -> list[list[YearlessCopy]]:
    """The files of each log, oldest first."""
    logs: dict[str, list[tuple[int, YearlessCopy]]] = {}
    for copy in copies:
        name = _ROTATED.fullmatch(copy.label)
        assert name
        logs.setdefault(name[1], []).append((int(name[2] or -1), copy))
    return [[copy for _, copy in sorted(files, reverse=True)] for files in logs.values()]


def _chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as lines:
        while chunk := lines.read(_CHUNK_BYTES):
            yield chunk + lines.readline()


def _in_one_year(year: int) -> Callable[[bytes], bytes]:
    return lambda chunk: chunk.replace(YEAR_MARK, b"%04d" % year)


def _along_timeline(base: int) -> Callable[[bytes], bytes]:
    """It must be given a log's chunks in order."""
    timeline = YearTracker()

    def dated(time: re.Match[bytes]) -> bytes:
        return b"%04d-%b" % (base + timeline.add(time[1].decode()), time[1])

    return partial(_MARKED_TIME.sub, dated)


def _rewrite(path: Path, with_years: Callable[[bytes], bytes]) -> None:
    with path.with_suffix(".dated").open("wb") as rewritten:
        rewritten.writelines(map(with_years, _chunks(path)))
    path.with_suffix(".dated").replace(path)
