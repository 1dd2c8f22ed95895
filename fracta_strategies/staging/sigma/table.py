"""From the records of any source to a dataset that Sigma rules can run on.

Every record is counted once: `records = rows + duplicates + invalid_rows`.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_strategies.definition.log_type_files import NO_LOG_TYPE, LogTypeFile, find_log_types, named_log_type
from fracta_strategies.sigma import LogSource, RuleSet
from fracta_strategies.sigma.records import StagedRecords
from fracta_strategies.sigma.sources import KIND
from fracta_strategies.staging.casting.projection import Part
from fracta_strategies.staging.casting.table import report_losses
from fracta_strategies.staging.dataset import Dataset, TableReceipt
from fracta_strategies.staging.log_types.functions import Macros
from fracta_strategies.staging.log_types.merging import Merger
from fracta_strategies.staging.log_types.records import candidates
from fracta_strategies.staging.parquet_files import file_list, parquet_scan, write_scratch
from fracta_strategies.staging.plan import StagingContext, StagingPlan
from fracta_strategies.staging.reader import Reader
from fracta_strategies.staging.recovery import with_recovery
from fracta_strategies.staging.sigma.fields import MACROS, as_list, is_list
from fracta_strategies.staging.sigma.parts import PartWriter, log_source
from fracta_strategies.staging.sigma.wide_json import for_many_fields

_MAX_PART_ROWS = 2**40
_NO_RECORDS = """(SELECT 0 AS fracta_position, 0 AS fracta_type, '' AS fracta_sources, '' AS fracta_id,
    '' AS fracta_host, NULL::TIMESTAMP AS fracta_time, '' AS fracta_text LIMIT 0)"""


def shape_records(
    plan: StagingPlan,
    staging: StagingContext,
    readers: Sequence[Reader],
    receipt: TableReceipt,
    max_rows: int | None,
    rules: RuleSet,
) -> Dataset:
    """As `shape` does, for a plan with `sigma_rules`."""
    db, log_types = staging.db, _log_types(plan)
    db.execute(MACROS)
    mapped = {name: each.path for name, each in plan.binding.field_map.items() if each.path}
    writer, parts = PartWriter(rules, Macros(db), mapped), list[Part]()
    for number, reader in enumerate(map(for_many_fields, readers)):
        types = with_recovery([reader], partial(candidates, reader, log_types, plan.binding.log_type))
        target = staging.scratch / f"records-{number}.parquet"
        parts.append(with_recovery([reader], partial(writer.write, reader, types, target, max_rows)))
        max_rows = None if max_rows is None else max_rows - parts[-1].records
    selects = [
        f"SELECT *, {at * _MAX_PART_ROWS} + file_row_number AS fracta_position {part.select}"
        + " WHERE NOT fracta_broken" * bool(part.broken)
        for at, part in enumerate(parts)
    ]
    rows = f"({' UNION ALL BY NAME '.join(selects)})" if parts else _NO_RECORDS
    files = [path for part in parts for path in part.files]
    merger = Merger(db, rows, staging.scratch)
    if duplicates := merger.drop_duplicates():
        files = [staging.scratch / "distinct.parquet"]
        write_scratch(db, f"FROM {merger.rows}", files[0], is_sparse=True)
        rows = parquet_scan(files)

    kinds = db.execute(f"SELECT fracta_type, fracta_sources, count(*) FROM {rows} GROUP BY ALL ORDER BY ALL").fetchall()
    numbered, by_type = list(log_types.values()), Counter[str]()
    for number, _, count in kinds:
        by_type.update({} if number is None else {numbered[number].name: count})
    receipt.rows, receipt.log_types = sum(count for *_, count in kinds), dict(by_type)
    receipt.duplicates += duplicates
    select = _select(db, rows, files, list(writer.columns.values()))
    dataset = Dataset(
        files=files,
        select=select,
        schema={name: kind for name, kind, *_ in db.execute(f"DESCRIBE {select}").fetchall()},
        receipt=receipt,
        log_types={name: log_types[name].sha256 for name in by_type},
        sigma=StagedRecords(
            fields=writer.columns,
            sources=_sources(numbered, [kind for _, kind, _ in kinds]),
            without_source=sum(count for _, kind, count in kinds if not kind.strip()),
            files=_file_starts(db, parts),
        ),
    )
    report_losses(plan, [], parts, dataset)
    return dataset


def _log_types(plan: StagingPlan) -> Mapping[str, LogTypeFile]:
    if (name := plan.binding.log_type) == NO_LOG_TYPE:
        return {}
    files = find_log_types(plan.log_type_folders)
    if name:
        named_log_type(name, files)
    return files


def _select(db: DuckDBPyConnection, rows: str, files: Sequence[Path], columns: list[str]) -> str:
    """A field that is a list in any record becomes a list in all. The quicker tests come first."""

    def having(test: Callable[[str], str], among: list[str]) -> list[str]:
        tests = "".join(f", bool_or({test(column)})" for column in among)
        [(_, *found)] = db.execute(f"SELECT count(*){tests} FROM {rows}").fetchall()
        return list(compress(among, found))

    lists = having(is_list, having(lambda column: f"starts_with({column}, '[')", _may_have_bracket(db, files, columns)))
    values = [f"{as_list(each)} AS {each}" if each in lists else each for each in columns]
    fixed = f"fracta_position AS fracta_id, fracta_time, fracta_host, fracta_sources AS {KIND}, fracta_text"
    return f"SELECT {', '.join([fixed, *values])} FROM {rows}"


def _may_have_bracket(db: DuckDBPyConnection, files: Sequence[Path], columns: list[str]) -> list[str]:
    """The columns in which, by the bounds that Parquet keeps, a value may start with `[`."""
    query = rf"""SELECT DISTINCT path_in_schema FROM parquet_metadata({file_list(files)})
        WHERE (stats_null_count = num_values OR stats_max_value < '[' OR stats_min_value >= '\') IS NOT TRUE"""
    found = db.execute(query).fetchall() if files else []
    return [column for column in columns if (column,) in found]


def _sources(log_types: Sequence[LogTypeFile], kinds: Sequence[str]) -> list[LogSource]:
    """The log sources that have records. Equal ones of several log types become one, so that they share scans."""
    distinct: list[LogSource] = []
    covered: dict[int, list[str]] = {}
    for kind in kinds:
        for key in kind.split():
            number, at = map(int, key.split("."))
            log_type = log_types[number].log_type
            if (source := log_source(log_type, log_type.sigma[at])) not in distinct:
                distinct.append(source)
            covered.setdefault(distinct.index(source), []).append(kind)
    return [replace(source, when={KIND: covered[at]}) for at, source in enumerate(distinct)]


def _file_starts(db: DuckDBPyConnection, parts: Sequence[Part]) -> list[tuple[int, str]]:
    """A file with no rows starts where the next one does, and gives way to it."""
    starts = {
        at * _MAX_PART_ROWS + start + origin.rows_before: origin.label
        for at, part in enumerate(parts)
        for file, start in db.execute(
            f"SELECT fracta_file, min(file_row_number) {part.select} GROUP BY 1 ORDER BY 1"
        ).fetchall()
        for origin in part.reader.files[file].origins
    }
    return sorted(starts.items())
