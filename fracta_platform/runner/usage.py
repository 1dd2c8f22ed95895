"""Watches what a run and its children take from the machine: memory, threads and disk space."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from fracta_platform.runner.task_messages import Limits

MAX_THREADS = 256 + 8 * (os.cpu_count() or 1)  # DuckDB, pyarrow and BLAS each start some for every core.
RESERVED_DISK_BYTES = 256 * 10**6  # For the store and the logs, which often share the disk.
SMALL_WRITE_BYTES = 32 * 10**6  # A disk that was nearly full already does not stop a run that writes less.
RAISE_LIMIT = "Give it less data, or have an operator raise {}."


class Excess(NamedTuple):
    what: str
    code: str
    hint: str


class UsageWatch:
    def __init__(self, monitor: psutil.Process, scratch_parent: Path, limits: Limits) -> None:
        self._monitor, self._scratch_parent, self._limits = monitor, scratch_parent, limits
        self._free_at_start = self._free_bytes()

    def excess(self) -> Excess | None:
        memory, threads = self._memory_and_threads()
        if memory > self._limits.process_bytes:
            what = f"took over {self._limits.process_bytes // 10**6} MB of memory"
            return Excess(what, code="out_of_memory", hint=RAISE_LIMIT.format("strategy.memory_limit"))
        if threads > MAX_THREADS:
            what = f"had over {MAX_THREADS} processes and threads"
            return Excess(what, code="too_many_processes", hint="Start fewer at a time.")
        if self._free_bytes() < min(RESERVED_DISK_BYTES, self._free_at_start - SMALL_WRITE_BYTES):
            what = f"had under {RESERVED_DISK_BYTES // 10**6} MB of disk space left"
            hint = "Give it less data, or have an operator free some space or move runtime.staging_dir."
            return Excess(what, code="disk_full", hint=hint)
        return None

    def _memory_and_threads(self) -> tuple[int, int]:
        memory = threads = 0
        with suppress(psutil.Error):
            for member in self._monitor.children(recursive=True):
                with suppress(psutil.Error):
                    threads += member.num_threads()
                    memory += member.memory_info().rss
        return memory, threads

    def _free_bytes(self) -> int:
        with suppress(OSError):
            return shutil.disk_usage(self._scratch_parent).free
        return RESERVED_DISK_BYTES
