"""Reads the strategy files from disk on each request. This process never imports a strategy's code."""

import hashlib
import json
import logging
import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from fracta_platform.config.project import Project
from fracta_platform.errors import ConflictError
from fracta_platform.runner.messages import Bundle, Listing, StrategyInfo
from fracta_platform.runner.requests import CheckRequest
from fracta_platform.runner.sandbox.paths import PrivatePaths
from fracta_strategies import Contract
from fracta_strategies.errors import DefinitionError, Problem, UsageError
from fracta_strategies.host import (
    BINDING,
    CONTRACT,
    LOG_TYPES,
    Definition,
    LogTypeFile,
    Roots,
    code_files,
    code_sha256,
    details,
    find_log_types,
    find_strategy,
    hash_for_kinds,
    log_types_by_kind,
    own_file,
    parse_contract,
    read_bounded,
    read_dag,
    scan,
    visible,
)

logger = logging.getLogger(__name__)

MAX_CODE_BYTES = 32 * 10**6  # It is sent with every run.
MAX_README_BYTES = 16 * 1024  # So much of it is searched.

_NOT_UTF8 = re.compile("[\ud800-\udfff]")  # As Python decodes such a name. No message can carry it.


class StrategyFiles:
    def __init__(self, project: Project, private: Callable[[], PrivatePaths]) -> None:
        self._private = private
        settings = project.config.strategy
        self.folder = project.path(settings.dir)
        self.roots = Roots((self.folder,), library=settings.library)
        self.lock = threading.RLock()
        """Held while a directory is replaced, so that no reader finds it missing."""
        self._logged: set[str] = set()

    def listing(self, known_digest: str) -> Listing:
        entries = []
        with self.lock:
            found, log_types = scan(self.roots), self.log_types()
            for definition in found:
                try:
                    entries.append(_own_info(definition, code_files(definition.directory), _readme(definition)))
                except DefinitionError as error:
                    found.problems += error.problems
        problems = set(map(str, found.problems))
        for problem in sorted(problems - self._logged):
            logger.warning("%s", visible(problem))
        self._logged = problems
        if (digest := _digest(entries, log_types)) == known_digest:
            return Listing(digest=digest, entries=None)
        return Listing(digest=digest, entries=[_with_log_types(entry, log_types) for entry in entries])

    def bundle(self, name: str) -> Bundle:
        with self.lock:
            definition = find_strategy(name, self.roots)
            files = code_files(definition.directory)
            self.refuse_private_files(definition.directory, files)
            log_types = self.log_types() if definition.contract.requires.event_kinds else {}
            entry = strategy_info(definition, files, log_types)
        if (size := sum(map(len, files.values()))) > MAX_CODE_BYTES:
            raise UsageError(
                f"The files of {name} have {size:,} bytes, over the limit of {MAX_CODE_BYTES:,}.",
                code="strategy_too_large",
                hint="Move its data to a table, or to its fixtures folder.",
            )
        own = {file.path.name: file.content for file in log_types.values() if not file.shipped}
        return Bundle(**dict(entry), files=files, log_type_files=own, warnings=list(map(str, definition.warnings)))

    def refuse_private_files(self, directory: Path, names: Iterable[str | Path]) -> None:
        """A strategy's files are copied to its runs, its drafts and the archive, where nothing would protect one."""
        private = self._private()
        if private.lie_under(directory) or any(private.covers(os.path.realpath(directory / name)) for name in names):
            raise UsageError(
                f"The folder {directory.name} holds a secret file, fracta.yaml or .fracta, which no run may read.",
                code="private_file_in_strategy",
                hint="An operator must move that file out of the strategy's folder, or the strategy to its own folder.",
            )

    def log_types(self) -> dict[str, LogTypeFile]:
        return find_log_types([self.folder / LOG_TYPES])

    def own_log_types(self) -> dict[str, bytes]:
        return {file.path.name: file.content for file in self.log_types().values() if not file.shipped}

    def describe(self, name: str) -> bytes:
        with self.lock:
            definition = find_strategy(name, self.roots)
            return json.dumps(details(definition.contract, read_dag(definition.directory))).encode()

    def require_unchanged(self, name: str, expected_sha256: str) -> Definition:
        with self.lock:
            definition = find_strategy(name, self.roots)
            if code_sha256(code_files(definition.directory)) != expected_sha256:
                raise ConflictError(f"{name} has just been changed.", code="strategy_changed", hint="Look at it again.")
        return definition

    def test_request(self, name: str, expected_sha256: str) -> CheckRequest:
        directory = self.require_unchanged(name, expected_sha256).directory
        return self.check_request(str(directory), validating=False, testing=True)

    def check_request(self, directory: str, *, validating: bool, testing: bool) -> CheckRequest:
        roots, library = [str(self.folder)], self.roots.library
        return CheckRequest(directory=directory, roots=roots, library=library, validating=validating, testing=testing)


class _OwnInfo(NamedTuple):
    """The members of a `StrategyInfo` that come from the strategy's own folder."""

    contract: Contract
    relative_path: str
    shipped: bool
    code_sha256: str
    binding: bytes | None
    readme: str


def strategy_info(
    definition: Definition, files: Mapping[str, bytes], log_types: Mapping[str, LogTypeFile]
) -> StrategyInfo:
    return _with_log_types(_own_info(definition, files), log_types)


def _own_info(definition: Definition, files: Mapping[str, bytes], readme: str = "") -> _OwnInfo:
    """The contract is taken from the bytes that are hashed, in case it has changed since it was found."""
    directory = definition.directory
    if _NOT_UTF8.search("".join([definition.relative_path, *files])):
        raise DefinitionError([Problem(directory, None, "has a file or folder whose name is not UTF-8. Rename it")])
    return _OwnInfo(
        contract=parse_contract(files.get(CONTRACT, b""), f"{directory}/{CONTRACT}")[0],
        relative_path=definition.relative_path,
        shipped=definition.shipped,
        code_sha256=code_sha256(files),
        binding=read_bounded(own_file(directory, BINDING)) if os.path.lexists(f"{directory}/{BINDING}") else None,
        readme=readme,
    )


def _with_log_types(own: _OwnInfo, log_types: Mapping[str, LogTypeFile]) -> StrategyInfo:
    kinds = own.contract.requires.event_kinds
    return StrategyInfo(
        **own._asdict(), log_types_hash=hash_for_kinds(log_types, kinds), log_types=log_types_by_kind(log_types, kinds)
    )


def _readme(definition: Definition) -> str:
    """It is only searched, so a README that cannot be read does not hide its strategy."""
    try:
        path = own_file(definition.directory, "README.md")
        return read_bounded(path, MAX_README_BYTES).decode(errors="replace") if os.path.isfile(path) else ""  # noqa: PTH113
    except DefinitionError:
        return ""


def _digest(entries: Iterable[_OwnInfo], log_types: Mapping[str, LogTypeFile]) -> str:
    """Of all that a listing is made from."""
    digest = hashlib.sha256(repr({name: file.sha256 for name, file in log_types.items()}).encode())
    for each in entries:
        digest.update(repr((each.relative_path, each.shipped, each.code_sha256, each.binding)).encode())
        digest.update(hashlib.sha256(each.readme.encode()).digest())
    return digest.hexdigest()
