"""JSON files. JSON Lines are read as they are. A document, such as a saved reply, is first split as a live reply is."""

import json
import re

from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.json_lines import JsonLayout, converted_file
from fracta_strategies.staging.parsing.csv_dialects import SAMPLED_CHARACTERS
from fracta_strategies.staging.parsing.items import USUAL_ROWS, usual_location
from fracta_strategies.staging.parsing.json_documents import SEARCH_REPLY, WRAPPER
from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.plan import StagingPlan
from fracta_strategies.staging.reader import SourceFile

_LINES = (".jsonl", ".ndjson")
_OPENING = re.compile(r"\{|\[(?![\w ./-]{6,30}[ T:]\d\d:\d\d)")  # A log's line may start with a time in brackets.


def _detect(probe: Probe) -> bool:
    """The second line counts too, since the first may be the tail of a record that was cut."""
    looks_like_json = _OPENING.match(probe.lines[0]) or any(map(_is_object, probe.lines[1:2]))
    return probe.suffix in (".json", *_LINES) or (bool(looks_like_json) and probe.suffix not in (".csv", ".tsv"))


def _open(probe: Probe, context: FormatContext) -> list[SourceFile]:
    lines = probe.lines[:2]
    if not _may_have_envelope(lines[0], context.plan, is_alone=len(lines) == 1) and _has_records(lines, probe.suffix):
        return [SourceFile(probe.label, probe.path, JsonLayout())]
    rows = context.new_path(".jsonl")
    context.replies.spool_saved(probe.label, probe.path, rows, context.plan.wanted_names)
    return [converted_file(probe.label, rows)]


def _has_records(lines: list[str], suffix: str) -> bool:
    return any(map(_is_object, lines)) or (suffix in _LINES and lines[0] != "{")


def _may_have_envelope(line: str, plan: StagingPlan, is_alone: bool) -> bool:
    """Whether the first line may start a document that holds many records."""
    if plan.binding.items_path or plan.binding.columns_path or line.startswith("[") or SEARCH_REPLY.match(line):
        return True
    wrapper = WRAPPER.match(line)
    if wrapper and folded(wrapper[1]) not in plan.wanted_names and (is_alone or not _is_object(line, min_members=2)):
        return True
    if _is_object(line):
        return bool(usual_location(json.loads(line), plan.wanted_names, is_alone))
    # Only the start of a long line was sampled, so the splitter has to decide between a reply and a record.
    return (len(line) > SAMPLED_CHARACTERS // 2 and bool(USUAL_ROWS.match(line))) or _has_joined_documents(line)


def _has_joined_documents(line: str) -> bool:
    """Firehose writes objects with nothing between them, and an array that lost its brackets has commas."""
    try:
        end = json.JSONDecoder().raw_decode(line)[1]
    except (ValueError, RecursionError):
        return False
    return line.startswith("{") and line[end:].lstrip().startswith(("{", ","))


def _is_object(line: str, min_members: int = 0) -> bool:
    try:
        return line.startswith("{") and line.endswith("}") and len(json.loads(line)) >= min_members
    except (ValueError, RecursionError):
        return False


FORMAT = Format("json", _detect, _open)
