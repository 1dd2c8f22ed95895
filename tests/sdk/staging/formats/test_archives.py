"""An archive reads as the folder that it was made from, and a cut or damaged one is never read as complete."""

import bz2
import gzip
import io
import lzma
import tarfile
import tempfile
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from fracta_strategies.staging.parsing import unpacking
from fracta_strategies.staging.parsing.unpacking import Unpacker
from tests.sdk.staging.staging import stage, stage_location

COLUMNS = {"n": "INTEGER"}
FILES = {"b.csv": b"n\n3\n4\n", "a.jsonl": b'{"n": 1}\n{"n": 2}\n'}
CSV = b"n\n1\n2\n3\n4\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(data := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, links=()):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            (entry := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for name, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
    return data.getvalue()


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def unpacked(content, name):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content)
        return [(file.name, file.path.read_bytes()) for file in Unpacker(Path(folder)).files(Path(folder, name))]


PACKED = {
    "logs.zip": zipped(FILES),
    "logs.tar": tarred(FILES),
    "logs.tgz": gzip.compress(tarred(FILES)),
    "logs.tar.xz": lzma.compress(tarred(FILES)),
    "logs.tar.zst": zstd(tarred(FILES)),
    "log.csv.bz2": bz2.compress(CSV),
    "log.csv.xz": lzma.compress(CSV),
    "log.csv.zst": zstd(CSV),
    "stored.zip": zipped({"a.zip": zipped({"a.csv": b"n\n1\n2\n"}), "b.csv": FILES["b.csv"]}, zipfile.ZIP_STORED),
    "nested.zip": zipped({"x/logs.tgz": gzip.compress(tarred({"./a.csv.gz": gzip.compress(CSV)}))}),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_file_reads_as_what_it_holds_whatever_its_name(name):
    staged = stage(PACKED[name], COLUMNS)
    assert (staged.values, staged.warnings) == ([1, 2, 3, 4], [])


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zstd])
def test_joined_streams_are_all_read_and_a_damaged_later_one_is_an_error(compress):
    first, second = compress(CSV), compress(b"5\n")
    assert unpacked(first + second, "log.csv") == [("log.csv", CSV + b"5\n")]
    with pytest.raises(InputError, match="not a complete"):
        unpacked(first + b"?" + second[1:], "log.csv")


@pytest.mark.parametrize("name", PACKED)
def test_no_cut_loses_data_silently(name):
    content, complete = PACKED[name], unpacked(PACKED[name], name)
    for size in range(0, min(len(content), 3072), 64 if name == "logs.tar" else 3):
        if name == "logs.tar" and size >= 2560:  # Past the first block of zeros, which marks the end.
            assert unpacked(content[:size], name) == complete
        else:
            with pytest.raises(InputError, match="not a complete"):
                unpacked(content[:size], name)


@given(st.sampled_from(["logs.zip", "stored.zip", "logs.tgz", "log.csv.bz2", "log.csv.xz"]), st.data())
def test_no_damaged_byte_changes_the_data_silently(name, data):
    content = bytearray(PACKED[name])
    content[data.draw(st.integers(10, len(content) - 1))] ^= data.draw(st.integers(1, 127))
    try:
        found = unpacked(bytes(content), name)
    except InputError:
        return
    assert found == unpacked(PACKED[name], name)


@pytest.mark.parametrize("damage", [b"\0" * 512, b"?" * 512])
def test_a_damaged_header_in_a_tar_is_not_its_end(damage):
    content = PACKED["logs.tar"]
    with pytest.raises(InputError, match="damaged or cut at byte 1,024"):
        unpacked(content[:1024] + damage + content[1536:], "logs.tar")


def test_archives_in_a_folder_are_read_without_what_a_folder_leaves_out(tmp_path):
    clutter = {"__MACOSX/._a.csv": b"\0\5\26\7", "x/.DS_Store": b"\0\1", "README.md": b"# Logs", "x/": b""}
    (tmp_path / "1.zip").write_bytes(zipped(FILES | clutter))
    (tmp_path / "2.csv.xz").write_bytes(lzma.compress(b"n\n5\n"))
    assert stage_location(tmp_path, COLUMNS).values == [1, 2, 3, 4, 5]
    with pytest.raises(InputError, match="holds no data file"):
        stage(zipped(clutter), COLUMNS)


def test_names_never_become_paths_and_links_are_not_followed(tmp_path):
    (folder := tmp_path / "a" / "copies").mkdir(parents=True)
    (other := tmp_path / "other.csv").write_text("n\n9\n")
    content = tarred({"../up.csv": b"n\n1\n", f"{tmp_path}/absolute.csv": b"n\n2\n"}, [("link.csv", str(other))])
    (tmp_path / "logs.tar").write_bytes(content)
    files = list(Unpacker(folder).files(tmp_path / "logs.tar"))
    assert {file.path for file in files} == set(tmp_path.rglob("*")) - {
        folder,
        folder.parent,
        other,
        tmp_path / "logs.tar",
    }
    assert {file.path.parent for file in files} == {folder}
    staged = stage(content, COLUMNS)
    assert sorted(staged.values) == [1, 2]
    assert "not followed" in staged.warnings[0]


def test_an_error_names_the_member_in_printable_text():
    with pytest.raises(InputError, match=r"logs\.zip/x/a\\x1b\.csv, row 1 \(line 2\)"):
        stage(zipped({"x\\a\x1b.csv": b"n\nten\n"}), COLUMNS, name="logs.zip")


def test_parquet_in_an_archive_outlives_the_copies_and_a_lost_partition_is_reported():
    pq.write_table(pa.table({"n": [1, 2]}), data := io.BytesIO())
    staged = stage(zipped({"day=1/a.parquet": data.getvalue()}))
    assert staged.values == [1, 2]
    assert "give no column" in staged.warnings[0]


def test_a_zip_with_a_password_says_so():
    content = bytearray(zipped({"a.csv": CSV}))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(InputError, match="has a password"):
        stage(bytes(content))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (zipped({"a.csv": b"1\n" * 50_000}), "unpacks to more than"),
        (lzma.compress(b"1\n" * 50_000), "unpacks to more than"),
        (zipped({f"{n}.zip": zipped({"a": b"", "b": b""}) for n in range(3)}), "limit of 5 packed files"),
        (gzip.compress(gzip.compress(gzip.compress(CSV))), "packed more than 2 times"),
    ],
)
def test_the_limits(monkeypatch, content, words):
    for name, value in {"ALLOWANCE_BYTES": 1000, "MAX_RATIO": 10, "MAX_MEMBERS": 5, "MAX_LAYERS": 2}.items():
        monkeypatch.setattr(unpacking, name, value)
    with pytest.raises(InputError, match=words) as raised:
        unpacked(content, "log")
    assert raised.value.code == "archive_too_large"
