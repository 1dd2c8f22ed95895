"""The `fracta` command. It is installed with the SDK, so it says how to get the platform where that is missing."""

import atexit
import gc
import sys
from importlib.util import find_spec

_NEEDED = ("alembic", "fastapi", "mcp", "prometheus_client", "psutil", "sqlalchemy", "uvicorn")
_ALLOCATIONS_BETWEEN_COLLECTIONS = 50_000  # At Python's 700, a command scans its imports again and again.


def main() -> None:
    if missing := [module for module in _NEEDED if find_spec(module) is None]:
        print(
            f"fracta needs the platform extra ({', '.join(missing)} not found). Install it with:\n"
            "    pip install 'fracta-strategies[platform]'\n"
            "The fracta-strategies command works without it.",
            file=sys.stderr,
        )
        sys.exit(2)
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # or they are scanned once more at exit
    from fracta_platform.cli.app import main as run_command

    run_command()


if __name__ == "__main__":
    main()
