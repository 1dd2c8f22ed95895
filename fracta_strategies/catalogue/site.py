"""The catalogue's files: planning the changes that bring them up to date, and applying them.

Only files that begin with the generated-page marker are ever replaced or removed.
"""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from fracta_strategies.analysis.dag import read_dag
from fracta_strategies.catalogue.log_type_pages import GROUP, index_parts, log_type_page
from fracta_strategies.catalogue.navigation import NavigationError, with_catalogue
from fracta_strategies.catalogue.pages import CatalogueEntry, Format, index_page, is_generated, strategy_page
from fracta_strategies.definition.discovery import StrategyIndex
from fracta_strategies.definition.files import Definition
from fracta_strategies.definition.links import inside
from fracta_strategies.definition.log_type_files import LogTypeFile, readable
from fracta_strategies.definition.yaml_file import unreadable
from fracta_strategies.errors import DefinitionError, Problem, UsageError
from fracta_strategies.util.text import listing

INDEX = "index"
_SUFFIXES = (".md", ".mdx")


@dataclass
class CatalogueChanges:
    """What it takes to bring the files up to date."""

    pages: int = 0
    to_write: dict[Path, str] = field(default_factory=dict)
    to_remove: list[Path] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @property
    def has_errors(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    def apply(self) -> None:
        try:
            for path in self.to_remove:  # first, for a page whose name changed only in letter case
                path.unlink()
            for path, text in self.to_write.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode())
        except OSError as error:
            raise UsageError(f"Cannot write {error.filename}: {error.strerror}.", code="write_failed") from None


def plan_catalogue(
    found: StrategyIndex, out: Path, kind: Format, nav: Path | None = None, log_types: Sequence[LogTypeFile] = ()
) -> CatalogueChanges:
    """Writes nothing. While any strategy is broken no page is removed, since the page may belong to it."""
    changes = CatalogueChanges(problems=list(found.problems))
    entries = list(_entries(found, changes.problems))
    groups: dict[str, list[CatalogueEntry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.group):
        groups.setdefault(entry.group, []).append(entry)
    wanted = {out / f"{entry.page}.{kind}": strategy_page(entry, kind) for entry in entries}
    # No strategy's name holds a ~, so these pages cannot clash with theirs.
    typed = {f"log-type~{file.name}": file.log_type for file in readable(log_types[::-1], changes.problems)}
    typed, link_suffix = dict(sorted(typed.items())), "" if nav else f".{kind}"
    wanted |= {out / f"{page}.{kind}": log_type_page(log_type, kind) for page, log_type in typed.items()}
    wanted[out / f"{INDEX}.{kind}"] = index_page(groups, kind, link_suffix, index_parts(typed, link_suffix))
    changes.pages = len(wanted)
    try:
        pages = [path for path in sorted(out.glob("*")) if path.suffix in _SUFFIXES and path.is_file()]
        present = {path: path.read_bytes() for path in pages}
        if foreign := [str(path) for path in wanted if path in present and not is_generated(present[path])]:
            message = f"The catalogue would replace what it did not write: {listing(foreign)}."
            raise UsageError(message, code="file_exists", hint="Move it elsewhere.")
        # Git on Windows checks files out with other line ends.
        current = {path: content.replace(b"\r\n", b"\n") for path, content in present.items()}
        changes.to_write = {path: text for path, text in wanted.items() if current.get(path) != text.encode()}
        if not changes.has_errors:
            changes.to_remove = [path for path in pages if path not in wanted and is_generated(present[path])]
        if nav:
            text = with_catalogue(nav, _navigation(groups, list(typed), out, nav))
            changes.to_write |= {} if nav.exists() and nav.read_bytes() == text.encode() else {nav: text}
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.", code="read_failed") from None
    return changes


def _entries(found: StrategyIndex, problems: list[Problem]) -> Iterator[CatalogueEntry]:
    taken = Counter([INDEX])
    for definition in found:
        dag = read_dag(definition.directory)
        problems += [*dag.problems, *filter(None, [dag.unknown])]
        # Some file systems ignore letter case. No strategy's name holds a ~, so adding one makes a page's name unique.
        taken[definition.name.casefold()] += 1
        number = taken[definition.name.casefold()]
        page = definition.name if number == 1 else f"{definition.name}~{number}"
        folder = "" if definition.relative_path == "." else definition.relative_path
        yield CatalogueEntry(definition.contract, dag, _readme(definition, problems), folder, page)


def _readme(definition: Definition, problems: list[Problem]) -> str:
    path = definition.directory / "README.md"
    try:
        return inside(definition.directory, path).read_text(encoding="utf-8-sig")
    except DefinitionError as error:
        problems += error.problems
    except FileNotFoundError:
        pass
    except UnicodeDecodeError:
        problems.append(Problem(path, None, "is left out of the page, because it is not UTF-8. Save it as UTF-8"))
    except OSError as error:
        problems.append(unreadable(path, error))
    return ""


def _navigation(groups: dict[str, list[CatalogueEntry]], log_types: list[str], out: Path, nav: Path) -> list[Any]:
    folder = PurePosixPath(Path(os.path.relpath(out, nav.parent)).as_posix())
    if ".." in folder.parts:
        raise NavigationError(f"--out must be inside the folder of {nav}, because page paths are relative to it.")
    listed: list[Any] = [str(folder / INDEX)]
    for group, entries in groups.items():
        pages = [str(folder / entry.page) for entry in entries]
        listed += [{"group": group, "pages": pages}] if group else pages
    if log_types:
        listed.append({"group": GROUP, "pages": [str(folder / page) for page in log_types]})
    return listed
