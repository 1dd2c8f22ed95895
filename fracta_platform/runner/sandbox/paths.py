"""Which paths a run may read, and which it never may.

Landlock has no rule that denies. So a folder that holds a private path is replaced by its other entries.
"""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import fracta_platform
import fracta_strategies
from fracta_strategies.host import LIBRARY

_SYSTEM = """/bin /sbin /lib /lib64 /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/bin
    /usr/local/lib /nix/store /etc/ld.so.cache /etc/localtime /etc/timezone /etc/mime.types /etc/os-release /etc/passwd
    /etc/group /etc/nsswitch.conf /etc/ssl/certs /etc/ssl/cert.pem /etc/ssl/openssl.cnf /etc/pki/tls/certs
    /etc/pki/ca-trust /dev/random /dev/urandom /dev/zero /proc/self /proc/cpuinfo /proc/meminfo /proc/stat
    /proc/sys/vm/overcommit_memory /sys/fs/cgroup /sys/devices/system/cpu /sys/kernel/mm/transparent_hugepage"""
_IN_PREFIX = ("bin", "lib", "lib64", "share", "ssl", "pyvenv.cfg")
_PATH_VARIABLES = ("LD_LIBRARY_PATH", "PYTHONPYCACHEPREFIX", "SSL_CERT_DIR", "SSL_CERT_FILE")


class PrivatePaths:
    """Files and folders that stay closed, whichever link leads to them. They need not exist yet."""

    def __init__(self, paths: Iterable[str | Path]) -> None:
        self._paths = {os.path.realpath(path) for path in paths}
        self._prefixes = tuple(f"{path}/" for path in self._paths)
        self._parents = {str(parent) for path in self._paths for parent in Path(path).parents}

    def covers(self, real_path: str) -> bool:
        return f"{real_path}/".startswith(self._prefixes) or self._is_hard_link(real_path)

    def lie_under(self, folder: str | Path) -> bool:
        return os.path.realpath(folder) in self._parents

    def around(self, paths: Iterable[str | Path]) -> Iterator[str]:
        """Real paths that cover all of `paths` that is not private."""
        for path in dict.fromkeys(map(os.path.realpath, paths)):
            if path in self._parents:
                yield from self.around(entry for entry in entries(path) if not entry.is_symlink())
            elif not self.covers(path):
                yield path

    def _is_hard_link(self, path: str) -> bool:
        """A rule is about a file, not about its name."""
        if not os.path.isfile(path) or Path(path).stat().st_nlink == 1:  # noqa: PTH113 - never raises
            return False
        files = (file for private in map(Path, self._paths) for file in (private, *entries(private)))
        return any(file.is_file() and file.samefile(path) for file in files)


def installation(private: PrivatePaths) -> list[Path]:
    """Python, its packages, the shipped library, and the system's programs and libraries."""
    paths = [*map(Path, _SYSTEM.split()), Path(sys.executable), LIBRARY]
    paths += [Path(prefix, name) for prefix in {sys.prefix, sys.base_prefix} for name in _IN_PREFIX]
    paths += [Path(package.__path__[0]) for package in (fracta_platform, fracta_strategies)]
    named = (part for name in _PATH_VARIABLES for part in os.environ.get(name, "").split(os.pathsep))
    paths += [Path(part) for part in named if part and not private.lie_under(part)]
    for folder in sys.path:  # A project's root also holds logs and settings, which are not for every run to read.
        paths += filter(_is_module, entries(folder)) if private.lie_under(folder) else [Path(folder)]
    return paths


def entries(folder: str | Path) -> list[Path]:
    with suppress(OSError):
        return list(Path(folder).iterdir())
    return []


def _is_module(path: Path) -> bool:
    return path.suffix in (".py", ".so") or os.path.isfile(path / "__init__.py")  # noqa: PTH113 - never raises
