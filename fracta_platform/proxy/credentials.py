"""Whether a backend's definition contains a literal credential, rather than a reference to one.

A false positive costs little: such a definition is kept in a file instead of the store.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from fracta_platform.config.secrets import Secret
from fracta_platform.config.settings import McpServer
from fracta_strategies.host import VARIABLE

_SECRET_NAME = re.compile(r"token|key|secret|pass|pwd|auth|credential|cookie|signature|\bpat\b|_pat\b", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:[^/\s@]+@")
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]+)\s*[=:]\s*([^&;]*)")
_OPAQUE = re.compile(r"(?<![A-Za-z0-9])(?=[A-Za-z]*[0-9])(?=[0-9]*[A-Za-z])[A-Za-z0-9]{20}")
"""The start of twenty or more letters and digits, mixed, as in a generated key."""
_SCHEMES = ("", "bearer", "basic", "apikey", "token")


def literal_credential(server: McpServer) -> str | None:
    """The location of the first one, if any."""
    return next((where for where, name, value in _texts(server) if _is_credential(name, value)), None)


def _texts(server: McpServer) -> Iterator[tuple[str, str, str]]:
    """Each piece of text: its location, its name and its value."""
    if local := server.local:
        for number, (before, argument) in enumerate(pairwise(["", *local.args]), 1):
            yield f"argument {number}", before if re.fullmatch(r"--?[\w-]+", before) else "", argument
        yield from ((f"env {name}", name, _literal(value)) for name, value in local.env.items())
    if remote := server.remote:
        yield "the URL", "", remote.url
        yield from ((f"the header {name}", name, _literal(value)) for name, value in remote.headers.items())
        for name in ("token", "header_value", "password", "client_secret"):
            yield f"auth.{name}", "secret", _literal(getattr(remote.auth, name))


def _literal(secret: Secret | None) -> str:
    return (secret and secret.value) or ""


def _is_credential(name: str, value: str) -> bool:
    value = VARIABLE.sub(lambda reference: reference["default"] or "", value)
    named = [(name, value), *_ASSIGNMENT.findall(value)]
    if any(_SECRET_NAME.search(name) and text.strip().lower() not in _SCHEMES for name, text in named):
        return True
    return bool(_URL_PASSWORD.search(value) or _OPAQUE.search(value))
