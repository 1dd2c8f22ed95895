"""Which entries of a folder or an archive hold data."""

import re

_NOTE = re.compile(r"(readme|licen[cs]e)([.-].*)?|notice(\.txt)?|.*\.md|thumbs\.db|desktop\.ini", re.IGNORECASE)
_DATA_SUFFIXES = (
    *(".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".log", ".parquet", ".evtx", ".xlsx", ".yml", ".yaml"),
    *(".gz", ".bz2", ".xz", ".zst", ".zip", ".tar", ".tgz"),
)


def is_data(name: str) -> bool:
    """All but hidden files, markers such as `_SUCCESS` and `__MACOSX`, and documentation."""
    marker = name.startswith("_") and "=" not in name and "." not in name
    note = _NOTE.fullmatch(name) and not is_named_as_data(name)
    return not (name.startswith((".", "~$")) or marker or note)


def is_named_as_data(name: str) -> bool:
    """By its suffix, before any number that rotation added."""
    return re.sub(r"[.-][0-9]+$", "", name.lower()).endswith(_DATA_SUFFIXES)
