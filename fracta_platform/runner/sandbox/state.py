"""The sandbox as a run's own process sees it, whether or not it is in force."""

import re
from collections.abc import Iterable
from pathlib import Path

from duckdb import DuckDBPyConnection

from fracta_platform.runner.messages import Policy
from fracta_platform.runner.sandbox.paths import PrivatePaths
from fracta_strategies.host import database

_REFUSAL = re.compile(
    r"PermissionError|\[Errno (1|13|-3)\]|IO ?(Error|Exception).*(Permission denied|Operation not permitted)"
)
_CONFINED = (
    "The sandbox lets a run read its own files and tables, and write its temporary folder. It has no network. "
    "Take data as a table or through ctx.mcp. Or set requires.external_access: true, which holds after an operator's "
    "`fracta strategy promote`, and only when the strategy is run directly."
)
_WIDENED = (
    "Even with external access, the sandbox closes the platform's own files, Unix sockets and other processes. "
    "Python and the strategies are read-only, and a new file needs a folder that holds none of these."
)


class Sandbox:
    def __init__(self, policy: Policy, scratch: Path) -> None:
        self.policy = policy
        self.private = PrivatePaths(policy.private)
        self._unsealed = None
        if policy.confined:
            from fracta_platform.runner.sandbox.confinement import Confinement

            self._unsealed = Confinement(policy, scratch)

    @property
    def name(self) -> str:
        """For the receipt."""
        if not self.policy.confined:
            return "none"
        return "external_access" if self.policy.external_access else "confined"

    def connect_early(self) -> DuckDBPyConnection | None:
        """A spare's database. DuckDB starts threads, which an older kernel cannot confine afterwards."""
        if not self.policy.spare:
            return None
        if self._unsealed and not self._unsealed.can_seal_threads:
            self.seal()
        return database.connect()

    def seal(self, inputs: Iterable[str | Path] = ()) -> None:
        """Call this before any of a strategy's code runs. Only the first call can add inputs."""
        if self._unsealed:
            self._unsealed.seal(inputs)
            self._unsealed = None

    def hint_for(self, error: str) -> str:
        """Empty unless the error looks like a refusal. The kernel gives no sign that a sandbox caused one."""
        if not self.policy.confined or _CONFINED in error or not _REFUSAL.search(error):
            return ""
        return _WIDENED if self.policy.external_access else _CONFINED
