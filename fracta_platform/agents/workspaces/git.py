"""Git, through its CLI. Arguments never pass through a shell, and no command waits for a terminal."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

from fracta_platform.errors import ConflictError
from fracta_strategies.host import clip, exclusive_lock

# Long enough to check out a very large repository, or for a slow hook.
TIMEOUT = 600

# These would point git at some other repository than the one it is run in. Hooks have them set.
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class GitKilledError(ConflictError):
    """Git was ended by a signal or a timeout, and so could not remove its lock files."""

    code = "git_failed"


@dataclass(frozen=True)
class Git:
    """Runs git in one directory."""

    directory: Path
    environment: Mapping[str, str] = field(repr=False)
    """Git runs hooks and filters that an agent can write, so this must hold nothing that agents may not see."""
    variables: Mapping[str, str] = field(default_factory=dict)
    settings: tuple[str, ...] = ()

    def __call__(self, *arguments: str, stdin: str = "") -> str:
        """The command's output, without its last line break. A failure raises an error with git's message."""
        result = self._run(arguments, stdin)
        if result.returncode < 0:
            raise GitKilledError(f"git {arguments[0]} was ended by signal {-result.returncode}.")
        if result.returncode:
            message = (result.stderr or result.stdout).decode(errors="replace").strip()
            raise ConflictError(f"git {arguments[0]} failed: {clip(message, 2000)}", code="git_failed")
        return os.fsdecode(result.stdout).removesuffix("\n")

    def try_run(self, *arguments: str, success: tuple[int, ...] = (0,)) -> str | None:
        """The command's output, or None if it fails."""
        result = self._run(arguments, "")
        return os.fsdecode(result.stdout).removesuffix("\n") if result.returncode in success else None

    def paths(self, command: str, *arguments: str) -> list[str]:
        return self(command, "-z", *arguments).split("\0")[:-1]

    def commit_of(self, revision: str) -> str | None:
        return self.try_run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")

    def location(self, option: str) -> Path:
        """The folder that `--git-dir` or `--git-common-dir` names."""
        return Path(self("rev-parse", "--path-format=absolute", option))

    def exclusive(self) -> AbstractContextManager[object]:
        """Lock the repository: adding worktrees and merging are not safe at the same time."""
        busy = ConflictError("another process is changing the repository.", code="locked", hint="Try again later.")
        return exclusive_lock(self.location("--git-common-dir"), 3 * TIMEOUT, busy)

    def using(self, variables: Mapping[str, str]) -> "Git":
        return replace(self, variables={**self.variables, **variables})

    def configured(self, *settings: str) -> "Git":
        """With settings of the form `name=value`, which override the user's."""
        return replace(self, settings=(*self.settings, *settings))

    def fallback_identity(self, name: str) -> dict[str, str]:
        """Variables that let `name` commit if the user has configured no git identity. Otherwise empty."""
        if self.try_run("var", "GIT_COMMITTER_IDENT") is not None:
            return {}
        identity = {"NAME": name, "EMAIL": f"{name}@fracta.invalid"}
        return {f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in identity.items()}

    def _run(self, arguments: tuple[str, ...], stdin: str) -> subprocess.CompletedProcess[bytes]:
        if shutil.which("git") is None:
            raise ConflictError("The project is a git repository, but git is not on the control plane's PATH.")
        inherited = {name: value for name, value in self.environment.items() if name not in LOCATION_VARIABLES}
        options = [word for setting in self.settings for word in ("-c", setting)]
        try:
            return subprocess.run(
                ["git", "-C", str(self.directory), *options, *arguments],
                input=os.fsencode(stdin),
                # Without optional locks, looking at a worktree never makes its agent's own `git add` fail.
                env={**inherited, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", **self.variables},
                capture_output=True,
                timeout=TIMEOUT,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise GitKilledError(f"git {arguments[0]} did not finish within {TIMEOUT} s.") from None
