"""Detecting a file's format from its content, since a `.log` may be anything.

To add a format, write a module in this package that defines `FORMAT`, and list it here. The first match wins.
A module is imported only once a file gets as far as its format.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from fracta_strategies.staging.formats.base import Format, FormatContext, Probe
from fracta_strategies.staging.parsing.text_files import as_utf8
from fracta_strategies.staging.parsing.unpacking import UnpackedFile
from fracta_strategies.staging.reader import SourceFile
from fracta_strategies.util.text import listing

BINARY_FORMATS = (
    "parquet",
    "evtx",
    "workbooks",
)
TEXT_FORMATS = (
    "zeek",
    "adapted_reply",
    "windows_dns",
    "windows_xml",
    "windows_text",
    "splunk_text",
    "event_viewer",
    "text_logs",
    "json_files",
    "delimited",  # It accepts anything, so it stays last.
)

# From this many on, it pays to import another parser, and to join small files.
MANY_FILES = 20

_imported: dict[str, Format] = {}


def open_paths(paths: Sequence[Path], context: FormatContext, partitioned: bool) -> list[SourceFile]:
    if len(paths) < MANY_FILES:
        files = [file for path in paths for file in _open_path(path, context, partitioned)]
        return files if len(files) < MANY_FILES else _joined(files, context)
    from fracta_strategies.staging.formats.deliveries import keys_of_rows, split_delivery
    from fracta_strategies.staging.formats.joining import FileJoiner

    keys = keys_of_rows(context.plan)
    with FileJoiner(context.new_path) as joiner:
        for path in paths:
            if delivery := split_delivery(path, keys):
                context.replies.note_saved(delivery.key, delivery.lines.items)
                joiner.add_rows(str(path), *delivery.lines)
            else:
                joiner.add(_open_path(path, context, partitioned))
    return joiner.files


def _joined(files: Sequence[SourceFile], context: FormatContext) -> list[SourceFile]:
    from fracta_strategies.staging.formats.joining import FileJoiner

    with FileJoiner(context.new_path) as joiner:
        joiner.add(files)
    return joiner.files


def _open_path(path: Path, context: FormatContext, partitioned: bool) -> list[SourceFile]:
    """A file, or all those of an archive."""
    files = [file for each in context.unpacker.files(path) for file in open_file(each, context, partitioned)]
    if links := context.unpacker.links:
        context.warnings.append(f"links in an archive are not followed: {listing(links, 3)}.")
        links.clear()
    return files


def open_file(file: UnpackedFile, context: FormatContext, partitioned: bool = False) -> list[SourceFile]:
    probe = Probe(file.label, file.path, Path(file.name).suffix, partitioned)
    if (opened := _first_match(BINARY_FORMATS, probe, context)) is not None:
        return opened
    text = replace(probe, path=as_utf8(file.label, file.path, context.plan.binding.encoding, context.new_path(".txt")))
    return (_first_match(TEXT_FORMATS, text, context) or []) if text.lines else []


def warnings(files: Sequence[SourceFile]) -> list[str]:
    formats = [each for each in list(_imported.values()) if any(file.format == each.name for file in files)]
    return [text for each in formats for text in each.warnings([file for file in files if file.format == each.name])]


def format_in(module: str) -> Format:
    if module not in _imported:
        _imported[module] = import_module(f"{__package__}.{module}").FORMAT
    return _imported[module]


def _first_match(modules: Iterable[str], probe: Probe, context: FormatContext) -> list[SourceFile] | None:
    for each in map(format_in, modules):
        if each.detect(probe) and (files := each.open(probe, context)) is not None:
            return [replace(file, format=file.format or each.name) for file in files]
    return None
