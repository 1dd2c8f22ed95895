"""Detecting a file's format from its content, since a `.log` may be anything.

To add a format, write a module in this package that defines `FORMAT`, and list it here. The first match wins.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.formats.unpacking import unpack
from fracta_strategies.staging.parsing.text_files import as_utf8
from fracta_strategies.staging.reader import SourceFile


def _formats(*modules: str) -> list[Format]:
    return [import_module(f"fracta_strategies.staging.formats.{module}").FORMAT for module in modules]


BINARY_FORMATS = _formats(
    "parquet",
    "evtx",
)
TEXT_FORMATS = _formats(
    "zeek",
    "adapted_reply",
    "windows_dns",
    "windows_xml",
    "event_viewer",
    "text_logs",
    "json_files",
    "delimited",  # It accepts anything, so it stays last.
)


def open_path(path: Path, context: FormatContext, partitioned: bool) -> list[SourceFile]:
    files: list[SourceFile] = []
    for label, name, unpacked in unpack(str(path), path.absolute(), context):
        probe = Probe(label, unpacked, Path(name.lower()).suffix, partitioned)
        opened = _first_match(BINARY_FORMATS, probe, context)
        if opened is None:
            utf8 = as_utf8(label, unpacked, context.plan.binding.encoding, context.new_path(".txt"))
            text = replace(probe, path=utf8)
            opened = _first_match(TEXT_FORMATS, text, context) if text.lines else []
        files += opened or []
    return files


def warnings(files: Sequence[SourceFile]) -> list[str]:
    return [
        warning
        for each in (*BINARY_FORMATS, *TEXT_FORMATS)
        for warning in each.warnings([file for file in files if file.format == each.name])
    ]


def _first_match(formats: Iterable[Format], probe: Probe, context: FormatContext) -> list[SourceFile] | None:
    for each in formats:
        if each.detect(probe) and (files := each.open(probe, context)) is not None:
            return [replace(file, format=file.format or each.name) for file in files]
    return None
