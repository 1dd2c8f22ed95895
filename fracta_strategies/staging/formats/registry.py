"""Telling a file's format from what it holds, since a `.log` may be anything, and choosing its reader."""

import itertools
import json
from collections.abc import Iterable
from pathlib import Path

from fracta_strategies.staging.casting.columns import wanted_names
from fracta_strategies.staging.fetch.replies import ReplyReader
from fracta_strategies.staging.formats.delimited import DelimitedReader, count_rows
from fracta_strategies.staging.formats.json_lines import JsonReader
from fracta_strategies.staging.formats.parquet import ParquetReader, Schema, parquet_file
from fracta_strategies.staging.formats.text_files import NOT_UTF8, PARQUET, head, plain_file
from fracta_strategies.staging.formats.zeek import MARKS, ZeekHeader, ZeekReader, zeek_files
from fracta_strategies.staging.job import StagingJob
from fracta_strategies.staging.parsing import json_documents
from fracta_strategies.staging.parsing.csv_dialects import SAMPLED_CHARACTERS, Dialect, find_header, open_text
from fracta_strategies.staging.parsing.items import USUAL_ROWS, usual_location
from fracta_strategies.staging.paths import folded
from fracta_strategies.staging.reader import Reader, ReadError, SourceFile
from fracta_strategies.util.text import clip, listing

_LINES = (".jsonl", ".ndjson")


class Formats:
    """Opens the files of one table. Copies go to `copies`, which is needed only until the table is staged."""

    def __init__(self, job: StagingJob) -> None:
        self.copies = job.scratch / "copies"
        self.copies.mkdir(exist_ok=True)
        self.warnings: list[str] = []
        self.replies = ReplyReader(job)
        self._job = job
        self._numbers = itertools.count()

    def open(self, path: Path, partitioned: bool = False) -> list[SourceFile]:
        label, copy = str(path), self._job.scratch / "copies" / str(next(self._numbers))
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        plain = plain_file(label, path.absolute(), self._job.binding.encoding, copy)
        if suffix == ".parquet" or head(plain, 4) == PARQUET:
            if plain.parent == self.copies:  # A view may go on reading it.
                plain = plain.rename(self._job.scratch / plain.name)
            return [parquet_file(self._job.db, label, plain, partitioned)]
        lines = _first_lines(plain)
        if not lines:
            return []
        if lines[0].startswith(MARKS):
            return zeek_files(label, plain, copy)
        may_need_adapter = suffix not in (".csv", ".tsv", *_LINES) and not lines[0].startswith(('{"', '[{"'))
        if may_need_adapter and self.replies.spool_adapted(label, plain, rows := copy.with_suffix(".jsonl")):
            return [SourceFile(label, rows, "newline_delimited", has_lines=False)]
        looks_like_json = lines[0].startswith(("{", "[")) or _is_object(lines[-1])
        if suffix in (".json", *_LINES) or (looks_like_json and suffix not in (".csv", ".tsv")):
            return [self._json(label, plain, lines, suffix, copy)]
        return self.delimited(label, plain)

    def delimited(self, label: str, path: Path) -> list[SourceFile]:
        header = find_header(label, path, wanted_names(self._job))
        if not header:
            return []
        names = header.dialect.names
        if _is_binary(names):
            raise ReadError(f"{label}, line {header.dialect.skip}: {NOT_UTF8}")
        if self._job.table.columns and not header.known and not count_rows(path, self._job):
            # A lone line, such as an error message, is not an empty table.
            text = clip(header.dialect.separator.join(names), 200)
            raise ReadError(f"{label} has no rows, and no header for {listing(self._job.table.columns, 8)}: {text!r}.")
        if header.doubtful or (header.titled and not header.known):
            self.warnings.append(
                f"the header of {label} is taken to be line {header.dialect.skip}. What is above it is not read."
            )
        return [SourceFile(label, path, header.dialect)]

    def readers(self, files: Iterable[SourceFile]) -> list[Reader]:
        """Neighbours of one layout share a reader, so rows keep the order of their files."""
        return [self._reader(list(alike)) for _, alike in itertools.groupby(files, lambda file: file.layout)]

    def _reader(self, files: list[SourceFile]) -> Reader:
        db, layout = self._job.db, files[0].layout
        if isinstance(layout, Schema):
            return ParquetReader(db, files, layout)
        if isinstance(layout, ZeekHeader):
            return ZeekReader(db, files, layout, self.copies)
        if isinstance(layout, Dialect):
            return DelimitedReader(db, files, layout, self.copies)
        return JsonReader(db, files)

    def _json(self, label: str, path: Path, lines: list[str], suffix: str, copy: Path) -> SourceFile:
        binding, wanted = self._job.binding, wanted_names(self._job)
        wrapper = json_documents.WRAPPER.match(lines[0])
        enveloped = binding.items_path or binding.columns_path or lines[0].startswith("[")
        if wrapper and folded(wrapper[1]) not in wanted and not _is_object(lines[0], least_members=2):
            enveloped = True
        if json_documents.SEARCH_REPLY.match(lines[0]) or (
            _is_object(lines[0]) and usual_location(json.loads(lines[0]), wanted, is_alone=len(lines) == 1)
        ):
            enveloped = True
        if len(lines[0]) > SAMPLED_CHARACTERS // 2 and USUAL_ROWS.match(lines[0]) and not _is_object(lines[0]):
            enveloped = True  # Only its start was sampled, so it takes the splitter to tell a reply from a record.
        if not enveloped and (any(map(_is_object, lines)) or (suffix in _LINES and lines[0] != "{")):
            return SourceFile(label, path, "newline_delimited")
        self.replies.spool_saved(label, path, copy.with_suffix(".jsonl"), wanted)
        return SourceFile(label, copy.with_suffix(".jsonl"), "newline_delimited", has_lines=False)


def _first_lines(path: Path) -> list[str]:
    """The first two that are not blank: the very first may be what a cut left of a record."""
    with open_text(path) as text:
        lines = (line.strip() for line in iter(lambda: text.readline(SAMPLED_CHARACTERS), ""))
        return list(itertools.islice(filter(None, lines), 2))


def _is_object(line: str, least_members: int = 0) -> bool:
    try:
        return line.startswith("{") and len(json.loads(line)) >= least_members
    except (ValueError, RecursionError):
        return False


def _is_binary(names: Iterable[str]) -> bool:
    return any(character == "\0" or "\udc80" <= character <= "\udcff" for name in names for character in name)
