"""The names under which backend tools are listed.

No two are alike, even after a client has turned every odd character into `_`, and none is like a first-party name. The
order in which backends connect never changes a name, and no name ever passes from one tool to another.
"""

import hashlib
import re
from collections.abc import Collection, Iterable
from itertools import count

MAX_PORTABLE_LENGTH = 51
"""Model APIs allow 64, of which a client's `mcp__fracta__` takes 13."""
DIGEST_LENGTH = 6

ToolKey = tuple[str, str]
"""A server, and a tool's name on that server."""


def flattened(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def listed_names(
    tools: Iterable[ToolKey], *, servers: Collection[str], reserved: Collection[str], portable: bool
) -> dict[ToolKey, str]:
    """A tool keeps its plain name where it can, and otherwise gets a digest of its true name at the end."""
    names: dict[ToolKey, str] = {}
    taken = set(reserved)
    ranked = sorted(set(tools), key=lambda key: (flattened(key[1]) != key[1], -len(key[0]), key))
    for key in ranked:
        name = _plain(key, portable)
        if flattened(name) not in taken and (not portable or _is_unambiguous(key, servers)):
            names[key] = name
            taken.add(flattened(name))
    for key in ranked:
        if key not in names:
            candidates = (_with_digest(key, portable, attempt) for attempt in count())
            names[key] = next(name for name in candidates if flattened(name) not in taken)
            taken.add(flattened(names[key]))
    return names


def _plain(key: ToolKey, portable: bool) -> str:
    return flattened(".".join(key)) if portable else ".".join(key)


def _is_unambiguous(key: ToolKey, servers: Collection[str]) -> bool:
    """Whether the plain portable name fits, and could not also be that of a tool which is not listed yet."""
    server, tool = key
    name = f"{server}_{tool}"
    shadowed = any(len(other) > len(server) and name.startswith(f"{other}_") for other in servers)
    return flattened(name) == name and len(name) <= MAX_PORTABLE_LENGTH and not shadowed


def _with_digest(key: ToolKey, portable: bool, attempt: int) -> str:
    digest = hashlib.sha256(f"{attempt}:{'.'.join(key)}".encode()).hexdigest()[:DIGEST_LENGTH]
    stem = _plain(key, portable)
    return f"{stem[: MAX_PORTABLE_LENGTH - DIGEST_LENGTH - 1] if portable else stem}_{digest}"
