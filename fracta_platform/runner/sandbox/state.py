"""The sandbox as a run's own process sees it, whether or not it is in force."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from fracta_platform.runner.sandbox.messages import Policy
from fracta_platform.runner.sandbox.paths import PrivatePaths
from fracta_strategies.host import clip, database

_REFUSAL = re.compile(
    r"PermissionError|Permission denied|Operation not permitted|failure in name resolution|No files found that match"
)
_GRANTED_WHEN = "An operator grants that with `fracta strategy promote`. It does not hold under a confined caller."
_CONFINED = (
    "The sandbox lets a run read its own files and tables, and write its temporary folder. It has no network. "
    f"Take data as a table or through ctx.mcp, or set requires.external_access: true. {_GRANTED_WHEN}"
)
_WIDENED = (
    "Even with external access, the sandbox closes the platform's own files, Unix sockets and other processes. "
    "Python and the strategies are read-only, and a new file needs a folder that holds none of these."
)


class Sandbox:
    def __init__(self, policy: Policy, scratch: Path) -> None:
        self.policy = policy
        self.private = PrivatePaths(policy.private)
        self._unlisted: str | None = None
        self._unsealed = None
        if policy.confined:
            from fracta_platform.runner.sandbox.confinement import Confinement

            self._unsealed = Confinement(policy, scratch)

    @property
    def name(self) -> str:
        """For the receipt."""
        return self.policy.name

    def connect_early(self) -> DuckDBPyConnection | None:
        """A spare's database. DuckDB starts threads, which an older kernel cannot confine afterwards."""
        if not self.policy.spare:
            return None
        if self._unsealed and not self._unsealed.can_seal_threads:
            self.seal()
        return database.connect()

    def seal(self, inputs: Iterable[str | Path] = (), listable: Iterable[Path] = ()) -> None:
        """Call this before any of a strategy's code runs. Only the first call can add inputs."""
        if self._unsealed:
            self._unsealed.seal(inputs, listable)
            self._unsealed = None
            sys.addaudithook(self._watch_listings)

    def warnings(self, asking: Iterable[str]) -> list[str]:
        """`asking` names the strategies that ran here and ask for external access."""
        if not self.policy.confined:
            return []
        warnings = [
            f"{name} asks for external access, and ran confined. {_GRANTED_WHEN}"
            for name in dict.fromkeys(asking)
            if not self.policy.external_access
        ]
        if self._unlisted:
            warnings.append(
                f"The sandbox refused to list {clip(self._unlisted, 200)}, so a search there found no files."
            )
        return warnings

    def _watch_listings(self, event: str, arguments: tuple[Any, ...]) -> None:
        """`glob` and `os.walk` take a folder that they may not list for an empty one, and raise nothing."""
        if event != "os.scandir" or isinstance(arguments[0], int):
            return
        folder = os.fsdecode(arguments[0] or ".")
        try:
            os.close(os.open(folder, os.O_RDONLY | os.O_DIRECTORY))
        except PermissionError:
            self._unlisted = self._unlisted or folder
        except (OSError, ValueError):
            return

    def hint_for(self, error: str) -> str:
        """Empty unless the error looks like a refusal. The kernel gives no sign that a sandbox caused one."""
        if not self.policy.confined or _CONFINED in error or "MCPToolError" in error or not _REFUSAL.search(error):
            return ""
        return _WIDENED if self.policy.external_access else _CONFINED
