"""`stage`: the one way from any source to a dataset.

source -> files -> readers -> shape (cast and count) -> check that no row is missing -> Dataset
"""

import copy
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fracta_strategies.definition.contract import Column
from fracta_strategies.errors import FetchError, InputError
from fracta_strategies.staging.casting.table import shape
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.formats import registry
from fracta_strategies.staging.formats.base import FormatContext
from fracta_strategies.staging.formats.parquet import DatasetLayout
from fracta_strategies.staging.locations import expand_location
from fracta_strategies.staging.plan import FileSource, OpenedFiles, RowSource, StagingContext, StagingPlan, ToolSource
from fracta_strategies.staging.reader import Reader, ReadError, SourceFile

if TYPE_CHECKING:
    from fracta_strategies.staging.fetch.paginator import Paginator

MAX_FILE_WARNINGS = 5


ColumnChooser = Callable[[Sequence[Reader]], Mapping[str, Column]]


def stage(plan: StagingPlan, staging: StagingContext, choose: ColumnChooser | None = None) -> Dataset:
    """Every record of the source is in the dataset, on its receipt, or the cause of an error.

    `choose` replaces the plan's columns once the source is open, so that it is read or fetched only once.
    """
    with format_context(plan, staging) as context:
        files, fetch = open_source(context)
        readers = unchanged = context.readers(files)
        if plan.unwrap or plan.events or plan.sigma_rules:
            from fracta_strategies.staging.wrappers.unwrapping import unwrap

            readers = [unwrap(reader, context, keep=plan.chosen_names) for reader in readers]
        if choose:
            context.plan = replace(plan, columns=choose(readers))
        dataset = _shape(context, readers, max_rows=fetch.rows if fetch else None)
        warnings = check_replies(context, files, fetch, unchanged)
    warnings += context.warnings[:MAX_FILE_WARNINGS]
    if not (plan.events or plan.sigma_rules):  # Log types tell mixed logs apart.
        warnings += registry.warnings(files)
    dataset.warnings.extend(f"Table {plan.name}: {warning}" for warning in warnings)
    if isinstance(plan.source, Dataset):
        dataset.warnings[:0] = plan.source.warnings
    return dataset


def _shape(context: FormatContext, readers: list[Reader], max_rows: int | None) -> Dataset:
    if rules := context.plan.sigma_rules:
        from fracta_strategies.staging.sigma.table import shape_records

        return shape_records(context.plan, context.staging, readers, context.receipt, max_rows, rules)
    if not context.plan.events:
        return shape(context.plan, context.staging, readers, context.receipt, max_rows)
    from fracta_strategies.staging.log_types.events import shape_events

    return shape_events(context.plan, context.staging, readers, context.receipt, max_rows)


@contextmanager
def format_context(plan: StagingPlan, staging: StagingContext) -> Iterator[FormatContext]:
    """Adds the table's name to errors, and removes the temporary copies afterwards."""
    context = FormatContext(plan, staging)
    try:
        yield context
    except InputError as error:
        message = f"Table {plan.name}: {error.message}" if isinstance(error, ReadError) else error.message
        if isinstance(plan.source, ToolSource):  # The problem is in a reply, not in the user's file.
            raise FetchError(message, code=error.code, hint=error.hint) from None
        raise InputError(message, table=plan.name, column=error.column, code=error.code, hint=error.hint) from None
    except OSError as error:
        if not error.filename or Path(error.filename).is_relative_to(staging.scratch):
            raise
        message = f"Table {plan.name}: cannot read {error.filename}: {error.strerror}."
        raise InputError(message, table=plan.name, code="unreadable_file") from None
    finally:
        shutil.rmtree(context.copies, ignore_errors=True)


def open_source(context: FormatContext) -> tuple[list[SourceFile], "Paginator | None"]:
    """The source as files, and the outcome of its fetch if it has one. Also starts the receipt."""
    receipt = context.receipt
    match source := context.plan.source:
        case FileSource(location, files):
            paths = list(map(Path, files)) or expand_location(location)
            receipt.source, receipt.bytes = location, sum(path.stat().st_size for path in paths)
            partitioned = paths != [Path(location)]
            return registry.open_paths(paths, context, partitioned), None
        case RowSource(rows, label):
            from fracta_strategies.staging.rows import write_rows

            receipt.source = label
            return write_rows(rows, context), None
        case ToolSource():
            return _fetch(source, context)
        case OpenedFiles():
            context.receipt = copy.deepcopy(source.receipt)
            return list(source.files), None
        case Dataset():
            context.receipt = copy.deepcopy(source.receipt)  # What it lost or left out is still missing.
            return [SourceFile(source.receipt.source, context.copies, DatasetLayout(source))], None


def _fetch(source: ToolSource, context: FormatContext) -> tuple[list[SourceFile], "Paginator"]:
    from fracta_strategies.staging.fetch.arguments import shown_arguments
    from fracta_strategies.staging.fetch.fetcher import Fetch
    from fracta_strategies.staging.formats import delimited, json_lines

    receipt, tool = context.receipt, context.plan.binding.tool
    fetch = Fetch(context.plan, context.staging, source, context.replies)
    pages = fetch.pages()
    receipt.source, receipt.bytes, receipt.arguments = tool, context.replies.bytes, shown_arguments(source.arguments)
    files: list[SourceFile] = []
    for number, path in enumerate(pages, 1):
        label = f"{tool} (page {number})" if len(pages) > 1 else tool
        if path.suffix == ".csv":
            files += delimited.open_delimited(label, path, context)
        else:
            files.append(json_lines.converted_file(label, path))
    return files, fetch.paginator


def check_replies(
    context: FormatContext, files: list[SourceFile], fetch: "Paginator | None", readers: Sequence[Reader] = ()
) -> list[str]:
    """Put on the receipt whether the replies, live or saved, hold all the rows. Returns the warnings.

    The files' `readers`, if they have been made already, need not look for the keys again.
    """
    if not context.has_replies:
        return []
    from fracta_strategies.staging.fetch.completeness import check_ids, check_saved_pages, report

    binding, replies = context.plan.binding, context.replies
    paginator = fetch or (check_saved_pages(replies.saved_pages) if replies.saved_pages else None)
    if not paginator:
        return []
    if not fetch or binding.pagination or binding.id_path:
        check_ids(binding, context.db, paginator, files, readers or context.readers(files))
    return [*report(binding, context.receipt, paginator, is_live=bool(fetch)), *replies.warnings()]
