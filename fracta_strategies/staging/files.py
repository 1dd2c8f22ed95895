"""Staging a table from files: the user's own, or the pages that a fetch has spooled. Inputs are never changed."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from fracta_strategies.errors import InputError
from fracta_strategies.staging.casting.table import shape
from fracta_strategies.staging.fetch.completeness import check_ids, judge_saved, report
from fracta_strategies.staging.formats.registry import Formats
from fracta_strategies.staging.formats.zeek import ZeekHeader
from fracta_strategies.staging.job import StagedTable, StagingJob
from fracta_strategies.staging.locations import expand_location
from fracta_strategies.staging.reader import ReadError, SourceFile
from fracta_strategies.util.text import listing

MAX_FILE_WARNINGS = 5


def stage_files(job: StagingJob, location: str) -> StagedTable:
    """From one file, a folder or a glob."""
    with opening(job) as formats:
        paths = located(location)
        several = paths != [Path(location)]
        files = [file for path in paths for file in formats.open(path, partitioned=several)]
        staged = shape(job, formats.readers(files), location)
        staged.receipt.bytes = sum(path.stat().st_size for path in paths)
        if pages := formats.replies.saved_pages:
            verdict = judge_saved(pages)
            check_ids(job, verdict, files, formats.readers)
            report(job, staged, verdict, formats.replies.warnings(), is_live=False)
    warnings = formats.warnings[:MAX_FILE_WARNINGS]
    if len(logs := {file.layout.path for file in files if isinstance(file.layout, ZeekHeader)} - {""}) > 1:
        warnings.append(f"it mixes Zeek logs of several kinds ({listing(sorted(logs), 8)}). A glob can pick out one.")
    staged.warnings += [f"Table {job.name}: {warning}" for warning in warnings]
    return staged


def stage_pages(job: StagingJob, pages: Sequence[Path], source: str, max_rows: int | None = None) -> StagedTable:
    """From UTF-8 pages that hold nothing but rows: `.jsonl` or `.csv`.

    Records past `max_rows` are neither staged nor checked.
    """
    with opening(job) as formats:
        staged = shape(job, formats.readers(page_files(formats, pages, source)), source, max_rows)
    staged.warnings += [f"Table {job.name}: {warning}" for warning in formats.warnings[:MAX_FILE_WARNINGS]]
    return staged


def page_files(formats: Formats, pages: Sequence[Path], source: str) -> list[SourceFile]:
    files: list[SourceFile] = []
    for number, path in enumerate(pages, 1):
        label = f"{source} (page {number})" if len(pages) > 1 else source
        if path.suffix == ".csv":
            files += formats.delimited(label, path)
        else:
            files.append(SourceFile(label, path, "newline_delimited", has_lines=False))
    return files


@contextmanager
def opening(job: StagingJob) -> Iterator[Formats]:
    """Gives faults the table's name, and clears away the copies."""
    formats = Formats(job)
    try:
        yield formats
    except ReadError as error:
        raise InputError(f"Table {job.name}: {error}", table=job.name) from None
    except OSError as error:
        if not error.filename or Path(error.filename).is_relative_to(job.scratch):
            raise
        raise InputError(f"Table {job.name}: cannot read {error.filename}: {error.strerror}.", table=job.name) from None
    finally:
        shutil.rmtree(formats.copies, ignore_errors=True)


def located(location: str) -> list[Path]:
    try:
        return expand_location(location)
    except InputError as error:
        raise ReadError(str(error)) from None
