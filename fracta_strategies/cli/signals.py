"""SIGINT, SIGTERM and SIGHUP all stop a command at once, and let it clean up."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def interrupt_on_signals() -> Iterator[list[signal.Signals]]:
    """Raise KeyboardInterrupt on each of the signals. Yields the list of those received."""
    received: list[signal.Signals] = []

    def stop(number: int, _: object) -> None:
        received.append(signal.Signals(number))
        raise KeyboardInterrupt

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM, *([signal.SIGHUP] if os.name == "posix" else [])):
            if signal.getsignal(number) is not signal.SIG_IGN:
                stack.callback(signal.signal, number, signal.signal(number, stop))
        if os.name == "posix":
            reading, writing = os.pipe()
            os.set_blocking(writing, False)
            threading.Thread(target=_interrupt_queries, args=[reading], name="signals", daemon=True).start()
            stack.callback(os.close, writing)
            stack.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writing))
        yield received


def _interrupt_queries(pipe: int) -> None:
    """Python's handler cannot run while DuckDB is busy, and DuckDB may not check for signals until a query ends."""
    with os.fdopen(pipe, "rb", buffering=0) as numbers:
        while number := numbers.read(1):
            database = sys.modules.get("fracta_strategies.execution.database")
            if database and number[0] in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                database.interrupt_all()
