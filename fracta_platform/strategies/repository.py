"""The strategies as the gateway sees them: the runner's current files, with the gateway's binding overrides."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fracta_platform.config.project import Project
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.runner import requests
from fracta_platform.runner.client import RunnerClient
from fracta_platform.runner.messages import Bundle, Listing, StrategyInfo
from fracta_strategies import Contract
from fracta_strategies.errors import DefinitionError
from fracta_strategies.host import BINDING, BindingFile, parse_binding, read_bounded


@dataclass(frozen=True, kw_only=True)
class LoadedStrategy(StrategyRevision):
    """A strategy, with the binding that applies to it."""

    entry: StrategyInfo
    binding: bytes | None
    binding_path: str

    @property
    def contract(self) -> Contract:
        return self.entry.contract

    def parsed_binding(self) -> BindingFile | None:
        return None if self.binding is None else parse_binding(self.binding, self.binding_path)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """Enough to choose it and to call it."""
        params = {
            name: {"type": param.type, **param.model_dump(mode="json", exclude_defaults=True)}
            for name, param in self.contract.params.items()
        }
        described = {"description": self.contract.description.strip(), "tags": self.contract.tags}
        return {"name": self.name, "version": self.version, **described, "params": params}


class StrategyRepository:
    def __init__(self, project: Project, secret_files: Callable[[], list[str]]) -> None:
        self.runner = RunnerClient(project.runner_socket, secret_files)
        folder = project.config.strategy.bindings_dir
        self._bindings_dir = project.path(folder) if folder else None
        self._known: tuple[str, list[LoadedStrategy]] = "", []

    async def listing(self) -> list[LoadedStrategy]:
        """By name. The runner looks at the disk each time, and sends the entries only when they have changed."""
        digest, known = self._known
        reply = Listing.model_validate_json(await self.runner.ask(requests.ListAll(digest=digest)))
        if reply.entries is not None:
            known = list(map(_loaded, reply.entries))
            self._known = reply.digest, known
        return [self._overridden_if_readable(each) for each in known] if self._bindings_dir else known

    async def contracts_with_tables(self) -> list[Contract]:
        return [each.contract for each in await self.listing() if each.contract.requires.tables]

    async def find(self, name: str) -> LoadedStrategy:
        """Its `entry` is a `Bundle`."""
        return self.with_binding(Bundle.model_validate_json(await self.runner.ask(requests.Find(name=name))))

    async def details(self, name: str) -> dict[str, Any]:
        return dict(json.loads(await self.runner.ask(requests.Describe(name=name))))

    def with_binding(self, entry: StrategyInfo) -> LoadedStrategy:
        return self._overridden(_loaded(entry))

    def _overridden(self, own: LoadedStrategy) -> LoadedStrategy:
        path = self._bindings_dir and self._bindings_dir / own.entry.relative_path / BINDING
        return _loaded(own.entry, path) if path and os.path.lexists(path) else own

    def _overridden_if_readable(self, own: LoadedStrategy) -> LoadedStrategy:
        """An unreadable override must not hide other strategies. Running its own strategy reports it."""
        try:
            return self._overridden(own)
        except DefinitionError:
            return own


def _loaded(entry: StrategyInfo, override: Path | None = None) -> LoadedStrategy:
    binding = read_bounded(override) if override else entry.binding
    path = str(override or f"{entry.relative_path}/{BINDING}")
    name, version = entry.contract.name, entry.contract.version
    digest = None if binding is None else hashlib.sha256(binding).hexdigest()
    hashes = (entry.code_sha256, digest, entry.log_types_hash)
    return LoadedStrategy(name, version, *hashes, entry=entry, binding=binding, binding_path=path)
