"""SQL that reads text as a time in UTC, or as NULL where it would have to guess.

DuckDB's own cast drops offsets, takes `01-02-03` for the year 1 and ignores `PM`, so it is given only plain ISO 8601.
"""

import re
from typing import NamedTuple

from fracta_strategies.definition.binding import FieldMapping
from fracta_strategies.util.sql import let, literal, matches

EPOCH_DIGITS = {"epoch_s": 9, "epoch_ms": 6, "epoch_us": 3, "epoch_ns": 0}
"""How many decimal places each unit is from nanoseconds."""

_FROM_1601, _FROM_YEAR_1 = 11_644_473_600, 62_135_596_800


class OtherEpoch(NamedTuple):
    """A count that does not start in 1970."""

    description: str
    per_microsecond: int
    seconds_before_1970: int
    recent: str
    """Its values in the decades around now. As a count from 1970, they would fall before 1991 or after 2300."""


OTHER_EPOCHS = {
    "filetime": OtherEpoch("Windows FILETIME", 10, _FROM_1601, r"1[2-4]\d{16}"),
    "ticks": OtherEpoch(".NET ticks", 10, _FROM_YEAR_1, r"6[2-5]\d{16}"),
    "webkit": OtherEpoch("microseconds since 1601, as Chrome counts", 1, _FROM_1601, r"1[2-4]\d{15}"),
}
NUMERIC_FORMATS = (*EPOCH_DIGITS, *OTHER_EPOCHS)

ISO = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?"
# From 1973 to 2286, seconds have 9 or 10 digits, and each finer unit three more. Left out: what fits another epoch.
_EPOCH = r"([1-9](\d{8,9}|\d{11,12}|\d{14,15}|\d{18})|(1[015-9]|6[016-9]|[2-57-9]\d)\d{16})(\.\d*)?"
# As epochs these would fall in the 1970s or after 2500, but they are dates with their minutes or milliseconds.
_RUN_TOGETHER = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d([0-5]\d{4})?"
_NUMBER = r"[+-]?\d+(\.\d*)?([eE][+-]?\d+)?"
_BASIC = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)[T ]?([0-2]\d)([0-5]\d)([0-5]\d)(\D|$)"
_CLOCK = (
    r"^(.*?)(?:(?:t|[ :_,@-]+|\bat )(\d\d?):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)? ?(am|pm)?"
    r" ?(z|utc|gmt)? ?(?:([+-])([01]?\d)(?::?([0-5]\d))?)?(?: \(?(?:utc|gmt)\)?)?( \d{4})?)?$"
)
_CLOCK_PARTS = ["date", "h", "m", "s", "fraction", "half", "utc", "sign", "offset_h", "offset_m", "year"]
_DISGUISED_EPOCH = r"\d(\.\d+)?[eE]\+?\d+|/Date\(\d+\)/"
_YEAR_FIRST = r"\d{4}[-/.]\d\d?[-/.]\d\d?"
_DOTTED = r"\d\d?\. ?\d\d?\. ?\d{4}"
_COMPACT = r"(19|20)\d{6}"
_FILLER = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|\bat\b|\bof\b"
_SPELLED = ["%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %B %Y", "%B %d %Y", "%Y %B %d"]


def timestamp(text: str, mapping: FieldMapping) -> str:
    """A TIMESTAMP. Digits beyond the microsecond are cut."""
    if mapping.format in EPOCH_DIGITS:
        return f"try(make_timestamp({_scaled(text, EPOCH_DIGITS[mapping.format] - 3)}))"
    if epoch := OTHER_EPOCHS.get(mapping.format or ""):
        count = f"CASE WHEN {matches(text, '[0-9]+')} THEN TRY_CAST({text} AS BIGINT) END"
        return f"try(make_timestamp({count} // {epoch.per_microsecond} - {epoch.seconds_before_1970 * 10**6}))"
    if mapping.format:
        return _by_pattern(text, mapping.format, mapping)
    plain = f"TRY_CAST({text} AS TIMESTAMP)"
    local = f"WHEN {matches(text, ISO)} THEN {_in_utc(plain, mapping.timezone)}" if mapping.timezone else ""
    return f"""CASE
        WHEN {matches(text, ISO + ("Z" if local else "Z?"))} THEN {plain}
        WHEN {matches(text, _RUN_TOGETHER)} THEN NULL
        WHEN {matches(text, _EPOCH)} AND NOT regexp_matches({text}, {literal(_BASIC)}) THEN {_epoch(text)}
        {local}
        WHEN {matches(text, _DISGUISED_EPOCH)} THEN {_disguised_epoch(text)}
        WHEN {text} IS NOT NULL THEN {_written(text, mapping)} END"""


def nanoseconds(text: str, mapping: FieldMapping) -> str:
    """The nanoseconds that `timestamp` cuts."""
    if mapping.format in EPOCH_DIGITS:
        digits = EPOCH_DIGITS[mapping.format]
        return f"{_scaled(text, digits)} - 1000 * {_scaled(text, digits - 3)}"
    if epoch := OTHER_EPOCHS.get(mapping.format or ""):
        return f"TRY_CAST({text} AS BIGINT) % {epoch.per_microsecond} * {1000 // epoch.per_microsecond}"
    of_clock = rf"rpad(regexp_extract({text}, ':\d\d[.,]\d{{6}}(\d+)', 1), 3, '0')"
    of_epoch = f"right({_epoch_digits(text, 18)}, 3)"
    return f"CAST(CASE WHEN {matches(text, _EPOCH)} THEN {of_epoch} ELSE {of_clock} END AS INT)"


def has_year(pattern: str) -> bool:
    return bool(re.search(r"%-?[YyGcx]", pattern))


def _in_utc(local: str, zone: str | None) -> str:
    return f"make_timestamp(epoch_us(timezone({literal(zone)}, {local})))" if zone else local


def _epoch_digits(text: str, least: int) -> str:
    return f"rpad(replace({text}, '.', ''), CAST({least} + strlen(split_part({text}, '.', 1)) % 3 AS INTEGER), '0')"


def _epoch(text: str) -> str:
    return f"make_timestamp(CAST({_epoch_digits(text, 15)} AS BIGINT))"


def _disguised_epoch(text: str) -> str:
    """`1.7e9`, and PowerShell's `/Date(1700000000000)/`."""
    number = f"CAST(TRY_CAST(trim({text}, '/Date()') AS DECIMAL(38, 9)) AS VARCHAR)"
    return let("n", number, f"CASE WHEN {matches('n', _EPOCH)} THEN {_epoch('n')} END")


def _scaled(text: str, places: int) -> str:
    factor = str(10**places) if places >= 0 else f"{10**places:.{-places}f}"
    number = f"TRY_CAST({text} AS DECIMAL(29, 9))"
    return f"CASE WHEN {matches(text, _NUMBER)} THEN try(CAST(floor({number} * {factor}) AS BIGINT)) END"


def _by_pattern(text: str, pattern: str, mapping: FieldMapping) -> str:
    if mapping.year and not has_year(pattern):
        text, pattern = f"'{mapping.year:04} ' || {text}", f"%Y {pattern}"
    parsed = f"make_timestamp(epoch_us(try_strptime({text}, {literal(pattern)})))"
    known = parsed if re.search("%[zZ]", pattern) else _in_utc(parsed, mapping.timezone)
    return f"CASE WHEN regexp_matches({text}, '[0-9]') THEN {known} END"


def _written(text: str, mapping: FieldMapping) -> str:
    """A date, then perhaps a time of day and an offset, as people and other programs write them."""
    extended = rf"regexp_replace({text}, {literal(_BASIC)}, '\1-\2-\3 \4:\5:\6\7')"
    spaced = rf"regexp_replace(lower(trim({extended}, '[]')), '[\s\pZ]+', ' ', 'g')"
    parts = f"regexp_extract({spaced}, {literal(_CLOCK)}, {_CLOCK_PARTS})"

    def number(part: str) -> str:
        return f"coalesce(TRY_CAST(p['{part}'] AS BIGINT), 0)"

    hour = f"""CASE WHEN p['half'] = '' AND {number("h")} < 24 THEN {number("h")}
        WHEN {number("h")} BETWEEN 1 AND 12 THEN {number("h")} % 12 + if(p['half'] = 'pm', 12, 0) END"""
    clock = f"(({hour}) * 3600 + {number('m')} * 60 + {number('s')}) * 1000000 + rpad(p['fraction'], 6, '0')::BIGINT"
    local = f"""{let("d", "p['date'] || p['year']", _date(mapping.year))} + to_microseconds({clock})"""
    offset = f"to_minutes(({number('offset_h')} * 60 + {number('offset_m')}) * if(p['sign'] = '-', -1, 1))"
    zoned = f"CASE WHEN p['utc'] || p['sign'] = '' THEN {_in_utc('t', mapping.timezone)} ELSE t - {offset} END"
    return let("p", parts, let("t", local, zoned))


def _date(year: int | None) -> str:
    """Of the text `d`. Day and month as bare numbers are read only after the year, or between dots."""
    numeric = r"regexp_replace(d, '[-/. ]+', ' ', 'g')"
    words = rf"regexp_replace(regexp_replace(d, {literal(_FILLER)}, '', 'g'), '(\d)(st|nd|rd|th)\b', '\1')"
    words = rf"trim(regexp_replace(replace({words} || ' ', 'sept ', 'sep '), '[-/., ]+', ' ', 'g'))"
    yearless = f"ELSE try_strptime({words} || ' {year:04}', {_SPELLED})" if year else ""
    return rf"""CASE
        WHEN {matches("d", _YEAR_FIRST)} THEN try_strptime({numeric}, '%Y %m %d')
        WHEN {matches("d", _DOTTED)} THEN try_strptime({numeric}, '%d %m %Y')
        WHEN {matches("d", _COMPACT)} THEN try_strptime(d, '%Y%m%d')
        WHEN NOT regexp_matches(d, '\d') THEN NULL
        WHEN regexp_matches(d, '\b\d{{4}}\b') THEN try_strptime({words}, {_SPELLED})
        {yearless} END"""
