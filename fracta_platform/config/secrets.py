"""Secrets stay references (a variable or a file) until the moment of use, so that none is stored or shown."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, model_validator

from fracta_platform.errors import ConfigError
from fracta_strategies.errors import UsageError
from fracta_strategies.host import VARIABLE, Model, expand_variables


def expand(text: str, where: str = "the configuration") -> str:
    """Replace each `${VAR}` and `${VAR:-default}` once."""
    try:
        return expand_variables(text, where)
    except UsageError as error:
        raise ConfigError(error.message, code="unset_variable", hint=error.hint) from None


class Secret(Model):
    """One of `{value}`, `{env}` and `{file}`. Bare text is a value, and may hold `${VAR}`."""

    value: str | None = Field(default=None, repr=False)
    env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    file: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_text(cls, given: Any) -> Any:
        return {"value": given} if isinstance(given, str | int | float) else given

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.value, self.env, self.file)) != 1:
            raise ValueError("a secret has exactly one of value, env and file")
        return self

    @property
    def reference(self) -> str:
        """How it is written, with a variable as `${VAR}`. For a file, that is its path."""
        return f"${{{self.env}}}" if self.env else self.value or self.file or ""

    def reveal(self, root: Path, where: str = "the configuration") -> str:
        """The secret itself, which nothing may expand again. A relative file is looked for under `root`."""
        if self.file is None:
            return expand(self.reference, where)
        path = root / Path(expand(self.file, where)).expanduser()
        try:
            return path.read_text(encoding="utf-8-sig").rstrip("\r\n")
        except OSError as error:
            raise ConfigError(f"cannot read the secret file {path}: {error.strerror}.") from None
        except UnicodeDecodeError:
            raise ConfigError(f"the secret file {path} is not UTF-8 text.") from None


def reveal_all(secrets: Mapping[str, Secret], root: Path) -> dict[str, str]:
    return {name: secret.reveal(root) for name, secret in secrets.items()}


def variables_in(value: object) -> set[str]:
    """The environment variables that a piece of configuration refers to."""
    return {found["name"] for _, text in texts_in(value) for found in VARIABLE.finditer(text)}


def texts_in(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text in a piece of configuration, with its dotted key."""
    if isinstance(value, Secret):
        yield key, value.reference
    elif isinstance(value, str):
        yield key, value
    elif isinstance(value, BaseModel | Mapping):
        for name, item in dict(value).items():
            yield from texts_in(item, f"{key}.{name}" if key else name)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from texts_in(item, key)


def secret_files(value: object, root: Path) -> frozenset[str]:
    """The files that a piece of configuration refers to."""
    if isinstance(value, Secret) and value.file:
        with suppress(ConfigError):  # With its variable unset, it names no file on this machine.
            return frozenset([str(root / Path(expand(value.file)).expanduser())])
    elif isinstance(value, BaseModel | Mapping):
        return secret_files(list(dict(value).values()), root)
    elif isinstance(value, list | tuple):
        return frozenset(file for item in value for file in secret_files(item, root))
    return frozenset()
