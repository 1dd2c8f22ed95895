"""A saved tool reply that is not plain JSON, and that the binding's `response_adapter` reads."""

from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.json_lines import converted_file
from fracta_strategies.staging.reader import SourceFile


def _detect(probe: Probe) -> bool:
    return probe.suffix not in (".csv", ".tsv", ".jsonl", ".ndjson") and not probe.lines[0].startswith(('{"', '[{"'))


def _open(probe: Probe, context: FormatContext) -> list[SourceFile] | None:
    rows = context.new_path(".jsonl")
    return [converted_file(probe.label, rows)] if context.replies.spool_adapted(probe.label, probe.path, rows) else None


FORMAT = Format("adapted_reply", _detect, _open)
