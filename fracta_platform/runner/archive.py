"""`.archive/` in the strategy folder, which keeps what was replaced or removed. Nothing in it is run."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fracta_platform.errors import ConflictError, NotFoundError, UnavailableError
from fracta_platform.runner.messages import Bundle
from fracta_platform.runner.strategy_files import StrategyFiles, strategy_info
from fracta_platform.util.times import time_stamp
from fracta_strategies.errors import DefinitionError
from fracta_strategies.host import CONTRACT, code_files, read_definition

ARCHIVE = ".archive"


def move_to_archive(root: Path, directory: Path) -> Path:
    archived = root / ARCHIVE / directory.name / time_stamp()
    archived.parent.mkdir(parents=True, exist_ok=True)
    return directory.rename(archived)


def remove_strategy(files: StrategyFiles, name: str, code_sha256: str) -> bytes:
    """Returns its path in the archive, as JSON. Of a linked strategy, only the link is moved."""
    with files.lock:
        definition = files.require_unchanged(name, code_sha256)
        if definition.shipped or definition.relative_path == ".":
            raise ConflictError(f"{name} is not in a folder of its own under strategy.dir, so it stays.")
        try:
            archived = move_to_archive(files.folder, definition.directory)
        except OSError as error:
            raise UnavailableError(f"{name} could not be moved to the archive: {error.strerror or error}.") from None
    return json.dumps(archived.relative_to(files.folder).as_posix()).encode()


def list_archive(files: StrategyFiles, name: str) -> bytes:
    listed = [
        {"id": key, "version": bundle.contract.version, "code_sha256": bundle.code_sha256}
        for key, bundle in _versions(files, name)
    ]
    return json.dumps(listed).encode()


def find_archived(files: StrategyFiles, name: str, wanted: str) -> Bundle:
    for key, bundle in _versions(files, name):
        if key == wanted:
            return bundle
    raise NotFoundError(f"That version of {name} is no longer in the archive.")


def _versions(files: StrategyFiles, name: str) -> Iterator[tuple[str, Bundle]]:
    """Newest first. Those that can no longer be read are skipped."""
    directories = [path.parent for path in (files.folder / ARCHIVE).glob(f"*/*/{CONTRACT}")]
    for directory in sorted(directories, key=lambda each: each.name, reverse=True):
        with suppress(DefinitionError):
            if (definition := read_definition(directory)).name == name:
                code = code_files(directory)
                yield directory.name, Bundle(**dict(strategy_info(definition, code, {})), files=code)
