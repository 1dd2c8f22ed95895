"""Event Viewer's CSV, whose header has no name for the last column, the message."""

import csv
import re
import shutil

from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.delimited import open_delimited
from fracta_strategies.staging.parsing.csv_dialects import open_text
from fracta_strategies.staging.reader import SourceFile

_HEADER = re.compile(r"(?:Keywords|Level)([,;\t])Date and Time\1Source\1Event ID\1Task Category")


def _open(probe: Probe, context: FormatContext) -> list[SourceFile] | None:
    header, *rows = probe.lines[:2]
    separator = header[header.index("Date and Time") - 1]
    if not rows or len(next(csv.reader(rows, delimiter=separator))) <= len(header.split(separator)):
        return None
    copy = context.new_path(".csv")
    with open_text(probe.path) as text, copy.open("w", encoding="utf-8", errors="surrogateescape", newline="") as named:
        named.write(text.readline().replace(header, f"{header}{separator}Message"))
        shutil.copyfileobj(text, named)
    return open_delimited(probe.label, copy, context)


FORMAT = Format("event_viewer", lambda probe: bool(_HEADER.fullmatch(probe.lines[0])), _open)
