"""The environment of a run. It is an allow-list, because nobody can list all the variables that hold a secret."""

import os
from collections.abc import Collection

_SYSTEM = ("HOME", "LANG", "LANGUAGE", "LOGNAME", "PATH", "SSL_CERT_DIR", "SSL_CERT_FILE", "TMPDIR", "TZ", "USER")
_TO_START_PYTHON = (
    "DYLD_LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONHASHSEED",
    "PYTHONHOME",
    "PYTHONPATH",
    "PYTHONPYCACHEPREFIX",
    "PYTHONUSERBASE",
    "PYTHONUTF8",
    "VIRTUAL_ENV",
)
_LOCALE = ("LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME")


def run_environment(extra: Collection[str]) -> dict[str, str]:
    """`extra` holds the names in `strategy.env`."""
    return {name: os.environ[name] for name in (*_SYSTEM, *_TO_START_PYTHON, *_LOCALE, *extra) if name in os.environ}
