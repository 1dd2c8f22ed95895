"""A project: a folder, its fracta.yaml, and the paths in its state folder, `.fracta/`."""

import hashlib
import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from fracta_platform.config.relocation import detach_if_copied, record_location
from fracta_platform.config.roles import Role
from fracta_platform.errors import ConfigError
from fracta_platform.util.disks import explain_full_disk
from fracta_platform.util.files import write_private

if TYPE_CHECKING:
    from fracta_platform.config.settings import Config

CONFIG_NAME = "fracta.yaml"
STATE_NAME = ".fracta"
_STORE_NAME = "state.db"
_TOKEN_VARIABLES = {"FRACTA_TOKEN", "FRACTA_GATEWAY_TOKEN"}
# A backend's arguments may well mention one of these, and no program can do without them.
_NEVER_SECRET = {"HOME", "LANG", "LOGNAME", "PATH", "PWD", "SHELL", "TMPDIR", "USER", "VIRTUAL_ENV"}
_LONGEST_SOCKET_PATH = 100  # bytes; the kernel takes 107 on Linux and 103 on macOS


@dataclass(frozen=True)
class Project:
    """The configuration is read on first use, so that `down` works even when it is broken."""

    root: Path
    config_path: Path | None = None

    @cached_property
    def _loaded(self) -> "tuple[Config, list[str]]":
        from fracta_platform.config.loader import read_config

        return read_config(self.config_path)

    @property
    def config(self) -> "Config":
        return self._loaded[0]

    @property
    def warnings(self) -> list[str]:
        """What the configuration holds that is not supported."""
        return self._loaded[1]

    def path(self, location: str | Path) -> Path:
        """A path from the configuration. A relative one starts at the root."""
        return self.root / Path(location).expanduser()

    def state_path(self, name: str) -> Path:
        """Where to look for a state file, without making the state folder."""
        return self.root / STATE_NAME / name

    @cached_property
    def state_dir(self) -> Path:
        """The state folder, created on first use: private to its owner, and invisible to git."""
        folder = self.root / STATE_NAME
        try:
            if not folder.is_dir():
                with explain_full_disk(folder):
                    folder.mkdir(mode=0o700, exist_ok=True)
                record_location(folder)
            if not (folder / ".gitignore").exists():
                write_private(folder / ".gitignore", "*\n")
        except OSError as error:
            raise ConfigError(f"cannot keep state in {folder}: {error.strerror}. Choose another --root.") from None
        return folder

    @property
    def sqlite_path(self) -> Path:
        configured = self.config.runtime.state.sqlite.path
        return self.path(configured) if configured else self.state_dir / _STORE_NAME

    @property
    def has_store(self) -> bool:
        """Whether there is a store to open, asked without making one."""
        state = self.config.runtime.state
        return state.driver == "postgres" or self.path(state.sqlite.path or self.state_path(_STORE_NAME)).exists()

    def token_file(self, role: Role) -> Path:
        return self.state_path(f"{role}.token")

    @property
    def control_plane_file(self) -> Path:
        """Where a control plane on this machine publishes its URL while it runs."""
        return self.state_path("control-plane.url")

    @property
    def gateway_url(self) -> str:
        return self.config.gateway.base_url

    @property
    def control_plane_url(self) -> str:
        return self.config.control_plane_api.base_url

    @cached_property
    def runner_socket(self) -> Path:
        """In the state folder, unless that path is too long for a socket."""
        path = self.state_dir / "runner.sock"
        if len(bytes(path)) <= _LONGEST_SOCKET_PATH:
            return path
        return _private_socket_folder() / f"{hashlib.sha256(bytes(path)).hexdigest()[:20]}.sock"

    def environment_without_secrets(self, also: Iterable[str] = ()) -> dict[str, str]:
        """This process's environment, without our tokens, the variables that secrets refer to, and `also`."""
        hidden = (_TOKEN_VARIABLES | self.config.secret_variables() | set(also)) - _NEVER_SECRET
        return {name: value for name, value in os.environ.items() if name not in hidden}


def find_project(root: Path | None = None, config: Path | None = None) -> Project:
    """The project at `root`, else the nearest at or above the working directory, else the working directory."""
    if root is None:
        here = Path.cwd()
        root = next((folder for folder in (here, *here.parents) if _is_project(folder)), here)
    if not root.is_dir():
        raise ConfigError(f"the project root {root} is not a folder.")
    if config is None and (root / CONFIG_NAME).exists():
        config = root / CONFIG_NAME
    project = Project(root.resolve(), config.absolute() if config else None)
    detach_if_copied(project)
    return project


def load_project(root: Path | None = None, config: Path | None = None) -> Project:
    """`find_project`, with any error in the configuration raised now."""
    project = find_project(root, config)
    _ = project.config
    return project


def _is_project(folder: Path) -> bool:
    """Ignore other users' files above the working directory: anyone can leave one in a shared folder."""
    marks = (folder / CONFIG_NAME, folder / STATE_NAME)
    return any(mark.exists() and (folder == Path.cwd() or mark.stat().st_uid in (0, os.getuid())) for mark in marks)


def _private_socket_folder() -> Path:
    """Under /tmp rather than TMPDIR, which may itself be deep and may differ between our processes."""
    folder = Path(f"/tmp/fracta-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise ConfigError(f"{folder} is not private to this user. Remove it, or move the project to a shorter path.")
    return folder
