"""Records that are too long, too deep or very wide."""

import csv
import io
import json
import tracemalloc
import zipfile
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fracta_strategies import run
from fracta_strategies.errors import InputError
from tests.sdk.staging.staging import stage, stage_location
from tests.support.small_strategies import write_step

ANY_COLUMNS = "requires: {tables: {t: {}}}"
LONG_CELLS = {
    "bare": lambda: "x" * 9_000_000,
    "quoted": lambda: '"' + "x" * 9_000_000 + '"',
    "lines": lambda: '"' + ("7," + "x" * 997 + "\n") * 9000 + '"',
    "just over": lambda: "x" * 2_200_000,
    "multibyte": lambda: "\u20ac" * 1_000_000,
}


@pytest.mark.parametrize("cell", LONG_CELLS)
@pytest.mark.parametrize("after", ["", "\n", "\n3,c\n"])
def test_a_csv_record_over_the_limit_is_named_and_counted(cell, after):
    text = f"id,v\n1,a\n2,{LONG_CELLS[cell]()}{after}"
    with pytest.raises(InputError, match=r"row 2 \(line 3\): it is over the limit of 2 MiB"):
        stage(text, {"id": "BIGINT", "v": "VARCHAR"})
    staged = stage(text, on_invalid="nullify")
    assert (staged.values, staged.receipt.invalid_rows) == ([1, 3] if "3" in after else [1], 1)


def test_a_csv_record_under_the_limit_is_read():
    assert stage("id,v\n1,a\n2," + "x" * 2_000_000).rows[1] == (2, "x" * 2_000_000)


@pytest.mark.parametrize("start", ["id,", "#separator \\x09\n#fields\tid\tv\n1\ta\n2\t"])
def test_a_header_or_a_zeek_record_may_be_over_the_limit_too(start):
    with pytest.raises(InputError, match="over the limit"):
        stage(start + "x" * 9_000_000)


@pytest.mark.parametrize("after", ["", '\n{"v": "c"}\n'])
def test_a_huge_json_line_is_refused_without_being_held(tmp_path, after):
    (tmp_path / "log.jsonl").write_text('{"v": "a"}\n{"v": "' + "x" * 80_000_000 + '"}' + after)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="line 2: one record is over the limit of 16 MiB"):
            stage_location(tmp_path / "log.jsonl")
        assert tracemalloc.get_traced_memory()[1] < 60_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("depth", [2000, 100_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_deeply_nested_json_is_kept(depth, opening, closing):
    """Where Python's parser can go this deep, the outer levels become structs or lists, and the rest stays JSON."""
    deep = opening * depth + "1" + closing * depth
    [(_, value)] = stage(f'{{"id":1,"v":{deep}}}\n', name="log.jsonl").rows
    while not isinstance(value, str):
        [value] = value.values() if isinstance(value, dict) else value
        depth -= 1
    assert value == opening * depth + "1" + closing * depth


@pytest.mark.parametrize(("suffix", "width"), [("jsonl", 2000), ("csv", 2000), ("parquet", 2000), ("jsonl", 80)])
def test_a_wide_table_stages_under_the_default_memory_limit(tmp_path, suffix, width):
    values = ["x", 7, 1.5, True, "2024-01-01T00:00:00Z"]
    rows = [{"id": row} | {f"f{n}": values[n % 5] for n in range(width)} for row in range(3)]
    path = tmp_path / f"wide.{suffix}"
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif suffix == "csv":
        with path.open("w", newline="") as text:
            csv.writer(text).writerows([rows[0], *(row.values() for row in rows)])
    else:
        path.write_text("\n".join(map(json.dumps, rows)))
    result = run(write_step(tmp_path, "return ctx.rows('FROM t')", ANY_COLUMNS), tables={"t": path})
    assert (result.error, result.result) == (None, rows)


def test_a_wide_table_keeps_its_rows_aligned_and_names_a_bad_value():
    columns = {f"f{n}": "BIGINT" for n in range(150)} | {"at": "TIMESTAMP"}
    lines = [json.dumps(dict.fromkeys(columns, row) | {"at": "2024-01-01"}) for row in range(4)]
    lines[1] = "{broken"
    lines[2] = lines[2].replace('"f140": 2', '"f140": "two"')
    staged = stage("\n".join(lines), columns, on_invalid="nullify")
    assert [(row[0], *row[140::10]) for row in staged.rows] == [
        (first, late, datetime(2024, 1, 1)) for first, late in [(0, 0), (2, None), (3, 3)]
    ]
    assert (staged.receipt.invalid, staged.receipt.invalid_rows) == ({"f140": 1}, 1)
    with pytest.raises(InputError, match=r"column f140, .*row 2 \(line 2\): 'two'"):
        stage("\n".join(lines[:1] + lines[2:]), columns)


def test_real_wide_logs_stage_and_draft(tmp_path, data, cli):
    with zipfile.ZipFile(data / "windows/empire_mimikatz_logonpasswords.zip") as archive:
        (tmp_path / "windows.json").write_bytes(events := archive.read(archive.namelist()[0]))
    strategy = write_step(tmp_path, "return len(ctx.rows('FROM t'))", ANY_COLUMNS)
    assert run(strategy, tables={"t": tmp_path / "windows.json"}).result == len(io.BytesIO(events).readlines())
    assert run(strategy, tables={"t": data / "cloudtrail/stratus_attack.jsonl.gz"}).result == 2900
    assert cli("new", "wide", "--from-file", f"t={tmp_path}/windows.json", "--strategies", tmp_path / "new").code == 0
