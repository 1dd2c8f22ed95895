import tarfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.errors import InputError
from tests.sdk.staging.staging import stage
from tests.support.events import stage_events
from tests.support.evtx_files import CHUNK_BYTES, HEADER_BYTES, chunk, evtx_file

NUMBERS = {"EventRecordID": "BIGINT"}
CHUNKS = [chunk(1, 4), chunk(5, 4), chunk(9, 4)]
LOG = evtx_file(CHUNKS, next_record=13)
SECOND, BLANK = HEADER_BYTES + CHUNK_BYTES, bytes(CHUNK_BYTES)


def zeroed(start, size):
    return LOG[:start] + bytes(size) + LOG[start + size :]


def test_a_record_is_flat():
    staged = stage(evtx_file([chunk(1, 1)], 2))
    assert {name: str(value) for name, value in zip(staged.types, staged.rows[0], strict=True)} == {
        "EventID": "4625",
        "Channel": "Security",
        "Computer": "FS1",
        "Provider_Name": "Microsoft-Windows-Security-Auditing",
        "TimeCreated": "2025-03-03 09:00:01",
        "EventRecordID": "1",
        "TargetUserName": "user1",
        "IpAddress": "203.0.113.7",
    }


@pytest.mark.parametrize(
    "log",
    [
        pytest.param(LOG, id="closed"),
        pytest.param(evtx_file(CHUNKS, next_record=3, stated_chunks=1, dirty=True), id="header behind its chunks"),
        pytest.param(evtx_file([*CHUNKS, BLANK, BLANK], 13, stated_chunks=3), id="room for more"),
        pytest.param(evtx_file([CHUNKS[2], *CHUNKS[:2]], 13), id="wrapped round"),
        pytest.param(LOG + bytes(100), id="padded"),
    ],
)
def test_a_sound_log_is_read_completely_and_in_order(log):
    staged = stage(log, NUMBERS)
    assert (staged.values, staged.receipt.partial, staged.warnings) == (list(range(1, 13)), False, [])


def test_a_log_that_goes_on_from_an_archived_one_is_complete():
    assert stage(evtx_file([chunk(21, 2, archived=20), chunk(23, 1, archived=20)], 24), NUMBERS).values == [21, 22, 23]


def test_a_log_with_no_records_is_an_empty_table():
    assert stage(evtx_file([BLANK], next_record=1), NUMBERS).rows == []


@pytest.mark.parametrize(
    ("log", "cause", "left"),
    [
        pytest.param(LOG[: SECOND + CHUNK_BYTES], "it has 2 of its 3 chunks", 8, id="cut between chunks"),
        pytest.param(LOG[: SECOND + 1500], "chunk 2 is cut", 4, id="cut within a chunk"),
        pytest.param(LOG[:HEADER_BYTES], "it has 0 of its 3 chunks", 0, id="only the header"),
        pytest.param(zeroed(SECOND, CHUNK_BYTES), "records 5 to 8 are missing", 8, id="a blank chunk"),
        pytest.param(zeroed(HEADER_BYTES, CHUNK_BYTES), "chunk 1 is blank", 8, id="a blank first chunk"),
        pytest.param(zeroed(SECOND + 512, 40), "chunk 2 is damaged", 8, id="zeros within a chunk"),
        pytest.param(zeroed(SECOND, 4096), "records 5 to 8 are missing", 8, id="zeros over a chunk's start"),
        pytest.param(LOG.replace("user6".encode("utf-16-le"), b"x\0" * 5), "fails its checksum", 12, id="changed"),
        pytest.param(
            evtx_file(CHUNKS, 3, stated_chunks=1, dirty=True)[: SECOND + 100], "chunk 2 has no valid", 4, id="open, cut"
        ),
    ],
)
def test_a_cut_or_damaged_log_is_an_error_or_partial(log, cause, left):
    with pytest.raises(InputError, match=cause) as refused:
        stage(log, NUMBERS)
    assert refused.value.code == "corrupt_file"

    staged = stage(log, NUMBERS, on_invalid="nullify")
    assert (len(staged.rows), staged.receipt.partial) == (left, True)
    assert cause in staged.warnings[0]


def test_a_cut_header_is_always_an_error():
    with pytest.raises(InputError, match="no complete EVTX header"):
        stage(LOG[:100], NUMBERS, on_invalid="nullify")


@settings(max_examples=20)
@given(st.integers(0, 2), st.integers(0, 3400), st.binary(min_size=1, max_size=64), st.booleans())
def test_no_damage_loses_or_changes_a_record_in_silence(number, offset, junk, is_cut):
    start = HEADER_BYTES + number * CHUNK_BYTES + offset
    log = LOG[:start] if is_cut else LOG[:start] + junk + LOG[start + len(junk) :]
    staged = stage(log, {"TargetUserName": "VARCHAR"}, on_invalid="nullify")
    assert staged.receipt.partial or staged.values == [f"user{each}" for each in range(1, 13)]


def test_public_logs_give_the_same_events_as_the_json_beside_them(data, tmp_path):
    with tarfile.open(data / "sigma/regression.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")

    def events(suffix):
        staged = stage_events("process_start", tmp_path / "**" / f"*{suffix}")
        # The JSON has lost trailing spaces, and one file spells Explorer.EXE differently.
        rows = [[str(value).rstrip().replace(".EXE", ".exe") for value in row.values()] for row in staged.rows]
        return rows, staged.receipt.other_events, staged.receipt.duplicates

    from_evtx = events(".evtx")
    assert len(from_evtx[0]) > 100
    assert from_evtx == events(".json")
