"""Confines this process and all that it starts. Nothing here can be undone."""

import ctypes
import importlib.util
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from landlockpy import AccessFS, AccessNet, RestrictFlag, Ruleset, Scope

from fracta_platform.runner.sandbox.messages import Policy
from fracta_platform.runner.sandbox.paths import PrivatePaths, entries, installation
from fracta_platform.runner.sandbox.support import SIGNALS_ABI, THREADS_ABI, landlock_abi
from fracta_platform.runner.sandbox.syscalls import signal_filter, syscall_filter

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
_CHANGE = AccessFS.WRITE_FILE | AccessFS.TRUNCATE | AccessFS.REMOVE_FILE | AccessFS.REMOVE_DIR | AccessFS.REFER
_WRITE = _READ | _CHANGE | AccessFS.MAKE_REG | AccessFS.MAKE_DIR | AccessFS.MAKE_SYM | AccessFS.MAKE_FIFO
_OF_FILES = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
_NEVER_GRANTED = ("/dev", "/proc", "/sys", "/run/secrets", "/var/run/secrets")
_CAPABILITY_VERSION = 0x20080522


def preload() -> None:
    syscall_filter(network=False)


class Confinement:
    """Making one drops the capabilities and filters system calls, so do that before any thread starts.

    Files are closed by `seal`, once the run's inputs are known.
    """

    def __init__(self, policy: Policy, scratch: Path) -> None:
        self._private = PrivatePaths(policy.private)
        self._abi = landlock_abi()
        self._rules = Ruleset(
            handled_net=AccessNet.NONE if policy.external_access else None,
            scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET,
        )
        installed = installation(self._private)
        self._allow(self._private.around(installed), _READ)
        self._allow([str(scratch), os.devnull], _WRITE)
        if policy.external_access:
            closed: list[str | Path] = [*policy.private, *_NEVER_GRANTED, *scratch.parent.glob("fracta-run-*")]
            self._allow(PrivatePaths(closed).around(["/"]), _READ)
            self._allow(PrivatePaths([*closed, *installed, *policy.read_only]).around(["/"]), _WRITE)

        _drop_capabilities()
        syscall_filter(network=policy.external_access).load()
        if self._abi < SIGNALS_ABI:
            signal_filter(os.getpid()).load()

    @property
    def can_seal_threads(self) -> bool:
        return self._abi >= THREADS_ABI

    def seal(self, inputs: Iterable[str | Path] = (), listable: Iterable[Path] = ()) -> None:
        """Close every file but these, the installation and the scratch folder. `listable` shows only names."""
        if not self.can_seal_threads and len(entries("/proc/self/task")) > 1:
            raise RuntimeError("a thread that is already running would stay unconfined")
        self._allow(self._private.around(inputs), _READ)
        self._allow(self._private.around(listable), AccessFS.READ_DIR)
        importlib.util.find_spec("_list_sys_path")  # Python keeps these listings, and may not get another.
        with self._rules:
            self._rules.restrict(RestrictFlag.TSYNC if self.can_seal_threads else RestrictFlag.NONE)

    def _allow(self, paths: Iterable[str], access: AccessFS) -> None:
        for path in paths:
            with suppress(OSError):  # What is missing, or takes no rule, stays closed.
                self._rules.allow_path(path, access if Path(path).is_dir() else access & _OF_FILES)


def _drop_capabilities() -> None:
    """Root does not get them back by starting a program, because the filter sets no_new_privs."""
    header, empty_sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    if ctypes.CDLL(None, use_errno=True).capset(header, empty_sets):
        raise OSError(ctypes.get_errno(), "cannot drop capabilities")
