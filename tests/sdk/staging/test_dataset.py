"""`stage` with no strategy around it, and what can be done with the dataset afterwards."""

import shutil
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Column
from fracta_strategies.errors import InputError
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.formats import registry
from fracta_strategies.staging.formats.base import Format
from fracta_strategies.staging.formats.json_lines import converted_file
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import FileSource, RowSource, StagingContext, StagingPlan, ToolSource
from tests.sdk.staging.fetching import saying


@pytest.fixture
def staged(tmp_path):
    def stage_source(source, types=None, **binding):
        columns = {name: Column(type=kind) for name, kind in (types or {}).items()}
        with duckdb.connect() as db:
            context = StagingContext(db, Path(tempfile.mkdtemp(prefix="it's [a] ", dir=tmp_path)))
            return stage(StagingPlan("t", source, columns, SourceBinding(**binding)), context)

    return stage_source


def rows_of(dataset):
    """From a DuckDB other than the one that staged it."""
    with duckdb.connect() as db:
        answer = db.sql(dataset.select)
        assert dict(zip(answer.columns, map(str, answer.types), strict=True)) == dataset.schema
        return answer.fetchall()


def test_a_saved_reply_and_a_live_one_give_the_same_dataset(staged, tmp_path):
    reply = '{"total": 9, "rows": [{"n": 1}, {"n": 2}]}'
    (tmp_path / "reply.json").write_text(reply)
    live = staged(ToolSource(saying(reply), {}), mcp_tool="search")
    saved = staged(FileSource(str(tmp_path / "reply.json")))
    for dataset in (live, saved):
        assert (rows_of(dataset), dataset.schema) == ([(1,), (2,)], {"n": "BIGINT"})
        assert (dataset.receipt.stop_reason, dataset.receipt.total) == ("source_truncated", 9)


def test_a_saved_dataset_outlives_its_files_and_can_be_moved(staged, tmp_path):
    types = {"big": "HUGEINT", "wait": "INTERVAL", "doc": "JSON", 'a "b"': "STRUCT(n BIGINT)[]"}
    rows = [{"big": 2**127 - 1, "wait": "1 microsecond", "doc": {"a": 1}, 'a "b"': [{"n": 1}]}, {"big": "x"}]
    dataset = staged(RowSource(rows), types, on_invalid="nullify")
    dataset.warnings.append("it's \\ é")
    expected = rows_of(dataset)
    dataset.save(duckdb.connect(), tmp_path / "saved")
    shutil.rmtree(dataset.files[0].parent)
    loaded = Dataset.load(duckdb.connect(), (tmp_path / "saved").rename(tmp_path / "moved"))
    assert rows_of(loaded) == expected
    assert expected[0][0] == 2**127 - 1
    assert (loaded.schema, loaded.receipt, loaded.warnings) == (dataset.schema, dataset.receipt, dataset.warnings)


def test_a_dataset_is_a_source_and_passes_on_what_it_lost(staged, tmp_path):
    names = [f"c{number}" for number in range(120)]
    (tmp_path / "wide.csv").write_text(f"{','.join(names)}\n{','.join(map(str, range(120)))}\ncut\n")
    wide = staged(FileSource(str(tmp_path / "wide.csv")), dict.fromkeys(names, "VARCHAR"), on_invalid="nullify")
    assert len(wide.files) == 2
    projected, cast = staged(wide, {"c119": "VARCHAR"}), staged(wide, {"c1": "BIGINT", "c119": "BIGINT"})
    assert (rows_of(projected), projected.files) == ([("119",)], wide.files)
    assert (rows_of(cast), cast.receipt.partial, cast.warnings) == ([(1, 119)], True, wide.warnings)


def test_a_new_format_needs_only_its_registration(staged, tmp_path, monkeypatch):
    def open_numbers(probe, context):
        path = context.new_path(".jsonl")
        path.write_text("".join(f'{{"n": {line[2:]}}}\n' for line in probe.path.read_text().split()))
        return [converted_file(probe.label, path)]

    numbers = Format("numbers", lambda probe: probe.lines[0].startswith("n="), open_numbers)
    monkeypatch.setitem(sys.modules, f"{registry.__package__}.numbers", SimpleNamespace(FORMAT=numbers))
    monkeypatch.setattr(registry, "TEXT_FORMATS", ["numbers", *registry.TEXT_FORMATS])
    (tmp_path / "log").write_text("n=1\nn=2\n", encoding="utf-16")
    assert rows_of(staged(FileSource(str(tmp_path / "log")), encoding="utf-16")) == [(1,), (2,)]


@pytest.mark.parametrize(
    ("content", "types", "code"),
    [
        (b"n\nx\n", {"n": "BIGINT"}, "invalid_value"),
        (b"n,m\n1\n", {"n": "BIGINT"}, "invalid_record"),
        (b"m\n1\n", {"n": "BIGINT"}, "missing_column"),
        (b"n\n1\n", {"n": "NOPE"}, "unknown_type"),
        (b"\x1f\x8b\x08", {}, "corrupt_file"),
        (b"PAR1 cut", {}, "corrupt_file"),
        (b"Rar!\x1a\x07", {}, "unsupported_format"),
        (b"n\0\n\0", {}, "wrong_encoding"),
    ],
)
def test_errors_have_codes_and_name_no_flag_to_a_model(staged, tmp_path, content, types, code):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError) as raised:
        staged(FileSource(str(tmp_path / "log")), types)
    assert (raised.value.code, raised.value.table) == (code, "t")
    assert " --" not in raised.value.text("tool")
