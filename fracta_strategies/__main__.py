"""The `fracta-strategies` command as a process of its own, which starts and ends as quickly as it can."""

import atexit
import gc
import os
import sys
from contextlib import suppress


def main() -> None:
    gc.disable()  # until the command is imported
    exit_codes: list[int] = []
    with suppress(OSError):
        atexit.register(_skip_teardown, exit_codes, _open_files())  # first, so that it runs after all other handlers
    from fracta_strategies.cli.app import main as run_command

    try:
        run_command()
    except SystemExit as stop:
        exit_codes += [stop.code] if isinstance(stop.code, int) else []
        raise


def _skip_teardown(exit_codes: list[int], inherited: set[str]) -> None:
    """Freeing every module and unloading DuckDB would take a twentieth of a short run.

    If a strategy has left a file open, or the output cannot be written, Python exits as usual and deals with that.
    """
    with suppress(OSError, ValueError, AttributeError):
        if exit_codes and _open_files() <= inherited:
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(exit_codes[0])


def _open_files() -> set[str]:
    return set(os.listdir("/dev/fd"))  # noqa: PTH208 - pathlib is not imported yet


if __name__ == "__main__":
    main()
