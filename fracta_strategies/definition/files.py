"""The files of one strategy's directory: its contract, its binding, and the code that its hash covers."""

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from fracta_strategies.definition.binding import Binding
from fracta_strategies.definition.contract import Contract
from fracta_strategies.definition.key_places import place_hint
from fracta_strategies.definition.links import inside, own_file
from fracta_strategies.definition.yaml_file import parse_yaml, read_bounded, unreadable
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.util.text import nearest

CONTRACT, CODE, BINDING = "contract.yaml", "strategy.py", "binding.yaml"
NOT_CODE = frozenset({"README.md", BINDING, "tests", "fixtures"})

_IGNORED_SUFFIXES = ("__pycache__", ".pyc", ".DS_Store", ".swp", "~")


class BindingFile(NamedTuple):
    binding: Binding
    sha256: str
    warnings: tuple[Problem, ...] = ()


@dataclass(frozen=True)
class Definition:
    """A strategy as it is on disk. Loading one runs none of its code."""

    directory: Path
    contract: Contract
    warnings: tuple[Problem, ...] = ()
    relative_path: str = "."
    """Relative to the root that it was found under."""
    shipped: bool = False
    """Whether it belongs to the shipped library."""

    @property
    def name(self) -> str:
        return self.contract.name


def read_definition(directory: Path, relative_path: str = ".", *, shipped: bool = False) -> Definition:
    path = own_file(directory, CONTRACT)
    return Definition(directory, *parse_contract(read_bounded(path), path), relative_path, shipped)


@lru_cache(maxsize=4096)
def parse_contract(content: bytes, path: Path | str) -> tuple[Contract, tuple[Problem, ...]]:
    contract, warnings = parse_yaml(content, Path(path)).to_model(Contract)
    return contract, tuple(warnings)


@lru_cache(maxsize=1024)
def parse_binding(content: bytes, path: Path | str) -> BindingFile:
    document = parse_yaml(content, path)
    binding, warnings = document.to_model(Binding)
    warnings += [
        document.problem((key,), f"unknown key {key!r} is left to the strategy's own code.{hint}", warning=True)
        for key in document.data
        if key not in Binding.model_fields
        and (hint := place_hint(key, Binding) or nearest(key, Binding.model_fields.keys() - document.data))
    ]
    return BindingFile(binding, hashlib.sha256(content).hexdigest(), tuple(warnings))


def read_binding(path: Path) -> BindingFile:
    return parse_binding(read_bounded(path), path)


def own_binding(directory: Path) -> BindingFile | None:
    path = inside(directory, directory / BINDING)
    return read_binding(path) if os.path.lexists(path) else None


def code_files(directory: Path) -> dict[str, bytes]:
    """By relative path, every file except the README, the binding, tests, fixtures, caches and hidden folders."""
    try:
        return dict(sorted(_read_code(directory, os.fspath(directory), "", frozenset()).items()))
    except OSError as error:
        raise DefinitionError([unreadable(error.filename, error)]) from None


def code_sha256(files: Mapping[str, bytes]) -> str:
    """Stored trust is keyed on this, so the way that it is computed never changes."""
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(os.fsencode(name) + b"\0" + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()


def log_types_hash(hashes: Mapping[str, str]) -> str | None:
    """Of some log types, each given by its name and the SHA-256 of its file."""
    lines = "".join(f"{name} {hashes[name]}\n" for name in sorted(hashes))
    return hashlib.sha256(lines.encode(errors="surrogateescape")).hexdigest() if hashes else None


def _read_code(directory: Path, folder: str, prefix: str, links_followed: frozenset[str]) -> dict[str, bytes]:
    files = {}
    with os.scandir(folder) as entries:
        for entry in entries:
            name = prefix + entry.name
            if name in NOT_CODE or entry.name.endswith(_IGNORED_SUFFIXES):
                continue
            if entry.name.startswith(".") and entry.is_dir():
                continue
            if entry.is_symlink():
                inside(directory, Path(entry))
            if entry.is_file():
                with open(entry, "rb", buffering=0) as file:  # noqa: PTH123 - three times as quick as pathlib
                    files[name] = file.read()
            elif entry.is_dir():
                link = {os.path.realpath(entry)} if entry.is_symlink() else set()
                if not link & links_followed:
                    files |= _read_code(directory, entry.path, f"{name}/", links_followed | link)
    return files
