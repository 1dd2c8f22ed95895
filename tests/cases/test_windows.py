"""Windows logs, from the file to the strategy's answer."""

from collections import Counter
from pathlib import Path

import pytest

from tests.support.events import stage_events

CASES = Path(__file__).parent


def tally(kind, source, *columns):
    rows = stage_events(kind, CASES / source, {name: {"optional": True} for name in columns}).rows
    return Counter(tuple(row[name] for name in columns) for row in rows)
