"""A quick test of a JSON record's text, which is false only if none of some keywords is in its values.

A rule for every Windows event reads every byte of the log, so this is a large part of a hunt.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from fracta_strategies.sigma import tree
from fracta_strategies.staging.formats.json_lines import MAY_ESCAPE_ASCII
from fracta_strategies.util.sql import literal

MAX_PATTERN_CHARACTERS = 20_000
MAX_FRAGMENTS = 3
"""RE2 skips ahead to one literal six times as fast as it looks for several at once."""

_MAX_GROWTH = 3
_NEVER_ESCAPED = re.compile(r"[a-z0-9 _.:,()-]+")
_ESCAPED_ALL_THE_SAME = r"\\u00(2[089c-e]|3[0-9a]|4[1-9a-f]|5[0-9af]|6[1-9a-f]|7[0-9a])"
# RE2 cannot skip ahead to k or s, which have a third case outside ASCII. Two letters are in almost any record.
_FRAGMENTS = (r"(?=([^ks]{3}))", r"(?=([^a-z0-9 ]{2}))")


def may_match(keywords: Iterable[tree.Test]) -> str:
    """SQL on the column `json`."""
    parts = set()
    for test in keywords:
        runs = [run for text in tree.literals(test) for run in _NEVER_ESCAPED.findall(text.lower())]
        if not runs:
            return "true"
        parts.add(max(runs, key=len))
    pattern = "|".join([*map(_escaped, sorted(parts)), _ESCAPED_ALL_THE_SAME])
    if len(pattern) > MAX_PATTERN_CHARACTERS:
        return "true"
    if not (fragments := _fragments(parts)):
        return _search(pattern)
    quick = " OR ".join([*(_search(_escaped(each)) for each in fragments), MAY_ESCAPE_ASCII])
    return f"CASE WHEN {quick} THEN {_search(pattern)} ELSE false END"


def _fragments(parts: Collection[str]) -> list[str]:
    """A few short texts, of which each part contains one. None at all if that takes too many."""
    left = {part: {found for pattern in _FRAGMENTS for found in re.findall(pattern, part)} for part in sorted(parts)}
    chosen: list[str] = []
    while left and all(left.values()) and len(chosen) < MAX_FRAGMENTS:
        counts = Counter(fragment for each in left.values() for fragment in each)
        best = max(sorted(counts), key=lambda fragment: (counts[fragment], " " not in fragment))
        chosen.append(_longest_around(best, [part for part in left if best in part]))
        left = {part: found for part, found in left.items() if best not in part}
    return [] if left else chosen


def _longest_around(fragment: str, parts: list[str]) -> str:
    """A text that all of the parts share, and that fewer records have."""
    start = parts[0].index(fragment)
    starts, ends = (
        range(max(0, start - _MAX_GROWTH), start + 1),
        range(start + len(fragment), start + len(fragment) + _MAX_GROWTH + 1),
    )
    texts = (parts[0][first:last] for first in starts for last in ends)
    return max((text for text in texts if not {"k", "s"} & set(text) and all(text in part for part in parts)), key=len)


def _escaped(text: str) -> str:
    return re.sub(r"[.()]", r"\\\g<0>", text)


def _search(pattern: str) -> str:
    return f"regexp_matches(json, {literal('(?i)' + pattern)})"
