"""Splunk's JSON export, with each event under `result`. Its `_raw` is in `embedded_text`."""

from fracta_strategies.staging.reader import ReadError
from fracta_strategies.staging.wrappers.base import Record, Wrapper

_ENVELOPE = {"result", "preview", "offset", "init_offset", "lastrow", "messages"}


def _undo(record: Record) -> Record | None:
    result = record.get("result")
    if not isinstance(result, dict) or not record.keys() <= _ENVELOPE:
        return None
    if record.get("preview") is True:
        raise ReadError(
            "this Splunk export holds previews, whose rows are repeated in its final results.",
            hint='Export it with preview=false, or remove the lines that have "preview":true.',
        )
    return dict(result)


WRAPPERS = [Wrapper("splunk", ("result",), _undo)]
