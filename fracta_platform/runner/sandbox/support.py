"""What this machine can enforce."""

import sys


def why_unavailable() -> str | None:
    """Why this machine cannot confine a run, or None if it can."""
    return None if sys.platform == "linux" else "the sandbox needs Linux"
