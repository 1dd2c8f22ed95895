"""Reading a source a second time, where a change can get past what stopped the first."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import duckdb

from fracta_strategies.staging.reader import Reader, ReadError
from fracta_strategies.staging.threads import one_thread, thread_count
from fracta_strategies.util.text import clip, listing

_T = TypeVar("_T")
_UNREADABLE = (
    duckdb.InvalidInputException,
    duckdb.IOException,
    duckdb.ConversionException,
    duckdb.NotImplementedException,
)
"""The last is for a delimited file whose threads disagree on where a record starts."""


def with_recovery(readers: Sequence[Reader], work: Callable[[], _T]) -> _T:
    """Do the work, and once more if DuckDB refuses files that their readers can repair."""
    try:
        try:
            return _within_memory(readers, work)
        except _UNREADABLE:
            if True not in [reader.recover() for reader in readers]:
                raise
            return _within_memory(readers, work)
    except _UNREADABLE as error:
        labels = listing((label for reader in readers for label in reader.labels()), 3)
        raise ReadError(f"{labels} cannot be read: {clip(str(error).splitlines()[0], 300)}") from None


def _within_memory(readers: Sequence[Reader], work: Callable[[], _T]) -> _T:
    """Each thread holds thousands of records. Where they are large, only one thread's may fit."""
    try:
        return work()
    except duckdb.OutOfMemoryException:
        if thread_count(readers[0].db) == 1:
            raise
    with one_thread(readers[0].db):
        return work()
