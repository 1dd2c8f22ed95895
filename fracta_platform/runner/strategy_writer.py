"""`strategy_create` on disk. A draft is checked in a hidden folder, and then moved into place atomically."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from fracta_platform.errors import BadRequestError, ConflictError, ForbiddenError, UnavailableError
from fracta_platform.runner.archive import move_to_archive
from fracta_platform.runner.messages import CheckedDraft, CheckReport, StrategyDraft
from fracta_platform.runner.requests import CheckRequest
from fracta_platform.runner.strategy_files import StrategyFiles, strategy_info
from fracta_strategies import Contract
from fracta_strategies.host import (
    CODE,
    CONTRACT,
    LINKS_OUTSIDE,
    Roots,
    code_files,
    leads_outside,
    parse_contract,
    read_definition,
    scan,
)

UNTAGGED = "general"
MAX_ERRORS = 10


def check_draft(
    files: StrategyFiles, draft: StrategyDraft, check: Callable[[CheckRequest], CheckReport]
) -> CheckedDraft:
    """Run every check, without changing any strategy."""
    target, earlier = _target_of(files, draft)
    with _assembled(files, draft, target, earlier) as (directory, left_out):
        report = check(files.check_request(str(directory), validating=True, testing=_has_tests(draft)))
        errors, warnings = (
            [line.replace(f"{directory}/", "") for line in lines] for lines in (report.errors, report.warnings)
        )
        warnings += [f"{name} is left out, because it {LINKS_OUTSIDE}." for name in left_out]
        if errors:
            more = [f"There are {len(errors) - MAX_ERRORS} more."] if len(errors) > MAX_ERRORS else []
            lines = ["Nothing was written. Fix these errors:", *errors[:MAX_ERRORS], *more]
            lines += warnings[:MAX_ERRORS]  # A key at the wrong level is only a warning, but often the cause.
            raise BadRequestError("\n".join(lines), code="invalid_definition")
        definition = read_definition(directory, target.relative_to(files.folder).as_posix())
        return CheckedDraft(
            entry=strategy_info(definition, code_files(directory), files.log_types()),
            warnings=warnings,
            cases=report.cases,
        )


def write_draft(files: StrategyFiles, draft: StrategyDraft) -> bytes:
    """Returns the path of the archived earlier version, as JSON."""
    with files.lock:
        target, earlier = _target_of(files, draft)
        with _assembled(files, draft, target, earlier) as (directory, _):
            target.parent.mkdir(parents=True, exist_ok=True)
            archived = move_to_archive(files.folder, target) if os.path.lexists(target) else None
            try:
                directory.rename(target)
            except OSError:
                if archived:
                    archived.rename(target)
                raise
    return json.dumps(archived and archived.relative_to(files.folder).as_posix()).encode()


def _target_of(files: StrategyFiles, draft: StrategyDraft) -> tuple[Path, Path | None]:
    """Where the strategy will be, and the earlier version, whose other files carry over."""
    contract, _ = parse_contract(draft.files[CONTRACT].encode(), CONTRACT)
    if files.roots.library and not draft.by_operator and _is_shipped(contract.name):
        raise ForbiddenError(
            f"Replacing {contract.name}, which is shipped, needs the operator role.", hint="Choose another name."
        )
    with files.lock:
        same_name = [each for each in scan(files.roots) if each.name == contract.name]
    if len(same_name) > 1:
        raise ConflictError(f"Several strategies are named {contract.name} already.", hint="Choose another name.")
    if earlier := next(iter(same_name), None):
        if earlier.contract.version == contract.version and not draft.force:
            message = f"{contract.name} version {contract.version} exists."
            raise ConflictError(message, code="version_exists", hint="Raise the version, or pass force: true.")
        if earlier.relative_path == ".":
            raise ConflictError(f"{contract.name} is strategy.dir itself, which cannot be replaced.")
        if not earlier.shipped:
            copied = (path for path in earlier.directory.rglob("*") if not path.is_symlink())
            files.refuse_private_files(earlier.directory, copied)
            return earlier.directory, earlier.directory
    return _new_directory(files.folder, contract), earlier.directory if earlier else None


def _is_shipped(name: str) -> bool:
    """True even if an operator has overridden it with a project strategy."""
    return any(each.name == name for each in scan(Roots(library=True), mentioning=name))


def _new_directory(root: Path, contract: Contract) -> Path:
    group = root / (_folder_name(contract.tags[0] if contract.tags else "") or UNTAGGED)
    directory = group / (_folder_name(contract.name) or "strategy")
    for outer in (root, group):
        if (outer / CONTRACT).exists() and (outer / CODE).exists():
            raise ConflictError(f"The folder {outer.name} is a strategy itself.", hint="Give another first tag.")
    if os.path.lexists(directory):
        message = f"{directory.relative_to(root)} holds other files."
        raise ConflictError(message, code="name_taken", hint="Choose another name or first tag.")
    return directory


def _folder_name(text: str) -> str:
    """Never a path, and never one that discovery skips."""
    return re.sub(r"\W+", "_", text).strip("_")[:60]


def _has_tests(draft: StrategyDraft) -> bool:
    return any(name.startswith("tests/") for name in draft.files)


@contextmanager
def _assembled(
    files: StrategyFiles, draft: StrategyDraft, target: Path, earlier: Path | None
) -> Iterator[tuple[Path, list[str]]]:
    """Yields the draft's folder and the links left out. It is on the target's file system, so one rename moves it."""
    try:
        files.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=files.folder) as hidden:
            directory = Path(hidden) / target.name
            with files.lock:
                left_out = _copy_inside(earlier, directory) if earlier else []
            if _has_tests(draft):
                for case in directory.glob("tests/*.y*ml"):
                    case.unlink()
            for name, text in draft.files.items():
                (directory / name).parent.mkdir(parents=True, exist_ok=True)
                (directory / name).write_bytes(text.encode())
            yield directory, left_out
    except OSError as error:
        raise UnavailableError(f"The strategy could not be written: {error.strerror or error}.") from None


def _copy_inside(source: Path, target: Path) -> list[str]:
    """Copies a strategy without the links that lead out of it, and returns their paths."""
    left_out: list[str] = []

    def ignored(folder: str, names: list[str]) -> list[str]:
        links = [name for name in sorted(names) if leads_outside(source, Path(folder, name))]
        left_out.extend(Path(folder, name).relative_to(source).as_posix() for name in links)
        return [*links, "__pycache__"]

    shutil.copytree(source, target, ignore=ignored)
    return left_out
