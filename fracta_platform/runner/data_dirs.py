"""Confines a caller's files to `strategy.data_dirs`. The error reveals nothing about files outside them."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fracta_platform.config.project import CONFIG_NAME, STATE_NAME
from fracta_platform.runner.sandbox.paths import PrivatePaths
from fracta_strategies.errors import InputError, UsageError
from fracta_strategies.host import clip, expand_location, listing


def real_folders(data_dirs: Sequence[str]) -> list[str]:
    return [os.path.realpath(Path(folder).expanduser()) for folder in data_dirs]


def is_inside(path: str | Path, allowed: Sequence[str], private: PrivatePaths) -> bool:
    real = Path(os.path.realpath(path))
    is_private = private.covers(str(real)) or real.name in (CONFIG_NAME, STATE_NAME) or real.parent.name == STATE_NAME
    return not is_private and any(real.is_relative_to(folder) for folder in allowed)


def find_input(location: str, data_dirs: Sequence[str], private: PrivatePaths) -> tuple[str, list[Path]]:
    """The location and its files. A relative one starts at the project's root, or else at a data folder."""
    folders = [Path(folder).expanduser() for folder in data_dirs]
    allowed = real_folders(data_dirs)

    def inside(path: str | Path) -> bool:
        return is_inside(path, allowed, private)

    plain = location and "\0" not in location and "://" not in location and ".." not in Path(location).parts
    candidates = [str(start / location) for start in (Path(), *folders)] if plain else []
    for candidate in filter(inside, candidates):
        with suppress(InputError):
            if all(map(inside, files := expand_location(candidate))):
                return candidate, files
    message = f"{clip(location, 200)!r} is not there, or is outside strategy.data_dirs ({listing(data_dirs)})."
    hint = "It may also include fracta.yaml, .fracta or a secret file, which no run reads."
    raise UsageError(message, code="not_in_data_dirs", hint=hint if any(map(private.lie_under, allowed)) else "")
