"""Sigma rules from files, folders and archives."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fracta_strategies.errors import InputError, require_extra
from fracta_strategies.sigma.cache import load_cached
from fracta_strategies.sigma.rules import RuleSet, UnsupportedRule
from fracta_strategies.staging.dataset import Dataset, TableReceipt
from fracta_strategies.staging.parquet_files import file_list
from fracta_strategies.staging.parsing.text_files import as_utf8, head
from fracta_strategies.staging.parsing.unpacking import UnpackedFile, Unpacker
from fracta_strategies.staging.reader import ReadError

MAX_FILE_BYTES = 8 * 2**20
MAX_TOTAL_BYTES = 64 * 2**20

_RULE_SUFFIXES = (".yml", ".yaml")
_PACKED_SUFFIXES = (".zip", ".tar", ".tgz", ".txz", ".tbz2", ".gz", ".bz2", ".xz", ".zst")


@dataclass(frozen=True)
class RuleFiles:
    texts: list[tuple[str, str]]
    """Each file's label and text."""
    rules: RuleSet

    def dataset(self, location: str, scratch: Path) -> Dataset:
        """A table of `path` and `text`, which a strategy can pass on to another."""
        copy = scratch / "rules.jsonl"
        copy.write_text("".join(json.dumps({"path": path, "text": text}) + "\n" for path, text in self.texts))
        options = f"columns = {{path: 'VARCHAR', text: 'VARCHAR'}}, maximum_object_size = {8 * MAX_FILE_BYTES}"
        select = f"FROM read_ndjson({file_list([copy])}, {options}, hive_partitioning = false)"
        return Dataset([copy], select, {"path": "VARCHAR", "text": "VARCHAR"}, TableReceipt(location, len(self.texts)))


def read_rules(table: str, location: str, paths: Sequence[Path], cache: Path | None) -> RuleFiles:
    """A file that cannot be read is listed as an unsupported rule. A damaged archive is an error."""
    require_extra("sigma", "sigma")
    texts: list[tuple[str, str]] = []
    unreadable: list[UnsupportedRule] = []
    size = 0
    try:
        with tempfile.TemporaryDirectory() as folder:
            for file in _rule_files(paths, Path(folder), unreadable, is_named=list(paths) == [Path(location)]):
                try:
                    texts.append((file.label, _text(file, Path(folder, "recoded"))))
                except (ReadError, OSError, UnicodeError) as error:
                    unreadable.append(UnsupportedRule(file.label, None, None, _reason(error)))
                    continue
                if (size := size + len(texts[-1][1])) > MAX_TOTAL_BYTES:
                    raise ReadError(f"the rules in {location} are over the limit of {MAX_TOTAL_BYTES >> 20} MiB.")
        if not texts and not unreadable:
            raise ReadError(f"{location} holds no .yml or .yaml file.", code="file_not_found")
    except ReadError as error:
        raise InputError(f"Table {table}: {error.message}", table=table, code=error.code, hint=error.hint) from None
    rules = load_cached(texts, cache)
    return RuleFiles(texts, replace(rules, unsupported=[*unreadable, *rules.unsupported]))


def _rule_files(
    paths: Sequence[Path], folder: Path, unreadable: list[UnsupportedRule], *, is_named: bool
) -> Iterator[UnpackedFile]:
    """A file that the user named is a rule whatever its suffix."""
    unpacker = Unpacker(folder)
    for path in paths:
        if not is_named and path.name.lower().endswith(_RULE_SUFFIXES) and path.is_file():
            yield UnpackedFile(str(path), path.name.lower(), path)  # There are thousands, and none is packed.
        elif is_named or path.name.lower().endswith((*_RULE_SUFFIXES, *_PACKED_SUFFIXES)):
            try:
                for file in unpacker.files(path):
                    if file.name.endswith(_RULE_SUFFIXES) or (is_named and file.label == str(path)):
                        yield file
            except OSError as error:
                unreadable.append(UnsupportedRule(str(path), None, None, _reason(error)))
    reason = "Links in an archive are not followed."
    unreadable += [
        UnsupportedRule(link, None, None, reason) for link in unpacker.links if link.endswith(_RULE_SUFFIXES)
    ]


def _text(file: UnpackedFile, copy: Path) -> str:
    if (size := file.path.stat().st_size) > MAX_FILE_BYTES:
        raise ReadError(f"The file is over the limit of {MAX_FILE_BYTES >> 20} MiB.")
    return head(as_utf8("The file", file.path, None, copy), 2 * size).decode("utf-8-sig")


def _reason(error: Exception) -> str:
    if isinstance(error, ReadError):
        return error.message
    return (
        f"The file cannot be read: {error.strerror}." if isinstance(error, OSError) else "The file is not UTF-8 text."
    )
