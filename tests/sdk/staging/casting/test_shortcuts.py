"""A shortcut gives what the checked cast gives, or nothing."""

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracta_strategies.definition.binding import FieldMapping
from fracta_strategies.staging.casting import casts, shortcuts
from fracta_strategies.util.sql import literal

DB = duckdb.connect()
EPOCHS = st.integers(10**15 - 5, 2200 * 10**12).map(lambda count: f"{count // 10**6}.{count % 10**6:06}")
CLOCKS = st.builds(lambda time, zone: time.isoformat() + zone, st.datetimes(), st.sampled_from(["", "Z", "+02:00"]))
USUAL = {
    "INTEGER": (st.integers(-(2**32), 2**32).map(str), "443"),
    "DOUBLE": (st.floats().map(str) | st.integers().map(str), "0.25"),
    "BOOLEAN": (st.sampled_from(["T", "false", "1", "no"]), "true"),
    "TIMESTAMP": (EPOCHS | CLOCKS, "1704067200.000001"),
}


@st.composite
def nearly(draw, texts):
    text = draw(texts)
    at = draw(st.integers(0, len(text)))
    return text[:at] + draw(st.text("0-+._eExZ \t\u00a0", max_size=2)) + text[at + draw(st.integers(0, 2)) :]


def both_ways(kind, mapping, texts):
    target = DB.sqltype(kind)
    shortcut = shortcuts.find("text", "guess", target, mapping)
    given = f"SELECT unnest([{', '.join(map(literal, texts))}]) AS text"
    layer = f"SELECT *, {shortcut.guess} AS guess, {casts.trimmed('text')} AS raw FROM ({given})"
    quick, checked = shortcut.value, casts.checked("raw", target, mapping)
    return DB.execute(f"SELECT text, ({quick})::VARCHAR, ({checked})::VARCHAR FROM ({layer})").fetchall()


@pytest.mark.parametrize(("kind", "zone"), [*((kind, None) for kind in USUAL), ("TIMESTAMP", "Asia/Tokyo")])
@given(data=st.data())
def test_it_agrees_with_the_checked_cast(kind, zone, data):
    usual, plain = USUAL[kind]
    texts = data.draw(st.lists(usual | nearly(usual), min_size=10, max_size=30))
    rows = both_ways(kind, FieldMapping(timezone=zone), [plain, *texts])
    assert rows[0][1] is not None
    assert [row for row in rows if row[1] not in (None, row[2])] == []
