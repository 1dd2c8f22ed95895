"""Lengths of time as people write them: `30s`, `5m`, `1h30m`."""

import re
from typing import Annotated

from pydantic import BeforeValidator, Field

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_PART = re.compile(r"([0-9]+(?:\.[0-9]+)?)(ms|[smhdw])")


def parse_duration(text: str) -> float:
    if not text or _PART.sub("", text):
        raise ValueError("expected a duration such as 30s, 5m or 1h30m")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in _PART.findall(text))


Duration = Annotated[
    float,
    Field(gt=0, allow_inf_nan=False),
    BeforeValidator(
        lambda value: parse_duration(value) if isinstance(value, str) else value, json_schema_input_type=str | float
    ),
]
"""Seconds. A bare number counts as seconds too."""
