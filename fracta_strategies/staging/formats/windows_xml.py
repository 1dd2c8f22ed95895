"""Windows events as XML, one after another as `wevtutil qe` prints them, or within Event Viewer's `<Events>`."""

import re
from collections.abc import Iterator

from fracta_strategies.staging import exact_json
from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.json_lines import converted_file
from fracta_strategies.staging.parsing.csv_dialects import open_text
from fracta_strategies.staging.parsing.json_scanner import MAX_RECORD_BYTES
from fracta_strategies.staging.parsing.windows_events import from_xml
from fracta_strategies.staging.reader import ReadError, SourceFile
from fracta_strategies.util.text import clip

READ_CHARACTERS = 2**20

_START = r"\s*(?:<\?xml[^>]*>\s*)?(<Events[^>]*>\s*)?"
_END = "</Event>"


def _detect(probe: Probe) -> bool:
    return probe.lines[0].startswith("<") and bool(re.match(rf"{_START}<Event[\s>]", "\n".join(probe.lines[:3])))


def _open(probe: Probe, context: FormatContext) -> list[SourceFile]:
    rows = context.new_path(".jsonl")
    with rows.open("w", encoding="utf-8") as lines:
        for number, text in enumerate(_elements(probe), 1):
            if not (event := from_xml(text)):
                message = f"{probe.label}, event {number}: it is cut, or is not valid XML: {clip(text, 200)!r}."
                raise ReadError(message, code="corrupt_file")
            lines.write(f"{exact_json.dumps(event)}\n")
    return [converted_file(probe.label, rows)]


def _elements(probe: Probe) -> Iterator[str]:
    """Each `Event`, then whatever follows the last one and does not belong there."""
    between = re.compile(rf"\s*(</Events>)?\s*\ufeff?{_START}")
    rest, is_open = "", False
    with open_text(probe.path) as text:
        while len(rest) <= MAX_RECORD_BYTES and (piece := text.read(READ_CHARACTERS)):
            *elements, rest = (rest + piece).split(_END)
            for element in elements:
                start = between.match(element)
                assert start  # Every part of it is optional.
                is_open = bool(start[2]) or (is_open and not start[1])
                yield element[start.end() :] + _END
    if rest.strip() != ("</Events>" if is_open else ""):
        yield rest.strip()


FORMAT = Format("windows_xml", _detect, _open)
