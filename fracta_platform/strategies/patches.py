"""A strategy's files as text for a person to review, and the difference between two sets of them."""

import difflib
import hashlib
import re
from collections.abc import Mapping

MAX_COMPARED_LINES = 5000  # difflib takes quadratic time. A longer file is shown as replaced.


def text_of(content: bytes) -> str | None:
    """None for a binary file. Python source never has a NUL, so code cannot hide as one."""
    return None if b"\0" in content else content.decode(errors="backslashreplace")


def patch_between(old: Mapping[str, bytes], new: Mapping[str, bytes]) -> str:
    lines: list[str] = []
    for path in sorted(old.keys() | new.keys()):
        if old.get(path) != new.get(path):
            shown = path if path.isprintable() else ascii(path)
            lines += [f"--- a/{shown}\n" if path in old else "--- /dev/null\n"]
            lines += [f"+++ b/{shown}\n" if path in new else "+++ /dev/null\n"]
            lines += _hunks(_lines(old.get(path, b"")), _lines(new.get(path, b"")))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _hunks(old: list[str], new: list[str]) -> list[str]:
    if max(len(old), len(new)) <= MAX_COMPARED_LINES:
        return list(difflib.unified_diff(old, new))[2:]
    heading = f"@@ -{min(len(old), 1)},{len(old)} +{min(len(new), 1)},{len(new)} @@\n"
    return [heading, *(f"-{line}" for line in old), *(f"+{line}" for line in new)]


def _lines(content: bytes) -> list[str]:
    if (text := text_of(content)) is None:
        return [f"(binary, {len(content):,} bytes, SHA-256 {hashlib.sha256(content).hexdigest()})\n"]
    return re.findall(r"[^\n]*\n|[^\n]+", text)
