"""YAML files as checked models, with every error reported at its line.

A string field gets its text as written, so `version: 1.10` stays "1.10". An unknown key is a warning.
"""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from fracta_strategies.definition.key_places import place_hint
from fracta_strategies.definition.yaml_tree import MAX_BYTES, Location, YamlTree
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.util.text import clip, nearest
from fracta_strategies.util.validation_errors import dotted, error_reason

_EXPECTED = {
    "string_type": "text",
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "a number"),
}
_USUAL_BYTES = 16 * 1024  # Making room for the limit takes three times as long as reading a contract.
_EMPTY: dict[str, type] = {"model_type": dict, "dict_type": dict, "list_type": list}


class Model(BaseModel):
    """The base of every model that is read from YAML. One that is never used costs nothing to import."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _note_known_keys(cls, data: Any, info: ValidationInfo) -> Any:
        if isinstance(data, dict) and info.context is not None:
            known = [field.alias or name for name, field in cls.model_fields.items()]
            info.context.update({key: known for key in data if key not in known})
        return data


M = TypeVar("M", bound=Model)


class YamlDocument(YamlTree):
    """A parsed file. `data` may be changed in place before `to_model`."""

    def line_of(self, *location: str | int) -> int:
        """The line of a value, or of the nearest value around it."""
        return self.lines.get(self._existing(location), 1)

    def problem(self, location: Location, message: str, *, warning: bool = False) -> Problem:
        return Problem(self.path, self.line_of(*location), message, "warning" if warning else "error")

    def nest_under(self, key: str) -> None:
        """Make the document a mapping with one key, so that a model can describe a file that is a list."""
        self.data = {key: self.data}
        self.lines = {(key, *at): line for at, line in self.lines.items()}
        self.written = {(key, *at): text for at, text in self.written.items()}

    def to_model(
        self, model: type[M], *, secret: tuple[str, ...] = (), strict: str = "", forbid_unknown: bool = False
    ) -> tuple[M, list[Problem]]:
        """The model and the warnings. Raises DefinitionError, which holds the warnings too.

        No value under the `secret` keys is quoted. An unknown key under or similar to the `strict` key is an error.
        With `forbid_unknown`, every unknown key is returned as an error instead of a warning.
        """
        warnings: list[Problem] = []
        if self.data is None:
            self.data = {}
        while True:  # Each round fixes at least one value permanently, or raises.
            sibling_keys: dict[str, list[str]] = {}
            try:
                return model.model_validate(self.data, context=sibling_keys), warnings
            except ValidationError as invalid:
                errors = invalid.errors(include_url=False)
            fixed = [self._fix(model, error, sibling_keys, strict, forbid_unknown, warnings) for error in errors]
            if not any(fixed):
                problems = dict.fromkeys([*(self._describe(error, secret) for error in errors), *warnings])
                raise DefinitionError(sorted(problems, key=lambda problem: problem.line or 0))

    def _existing(self, location: Location) -> Location:
        """Pydantic's location without what is not in the file: missing keys, and the names of a union's members."""
        found: Location = ()
        for part in location:
            if (*found, part) in self.lines:
                found = (*found, part)
        return found

    def _fix(
        self,
        model: type[Model],
        error: ErrorDetails,
        sibling_keys: dict[str, list[str]],
        strict: str,
        forbid: bool,
        warnings: list[Problem],
    ) -> bool:
        at, kind = self._existing(error["loc"]), error["type"]
        parent = self._value_at(at[:-1])
        if not at or parent is None or (isinstance(parent, dict) and at[-1] not in parent):
            return False
        key, value = at[-1], parent[at[-1]]
        if kind == "extra_forbidden" and key == error["loc"][-1]:
            hint = nearest(str(key), sibling_keys.get(str(key), []))
            if strict and (strict in dotted(at) or hint == nearest(strict, [strict])):
                reason = f"unknown key {dotted(at)!r}.{hint} A mistyped {strict} would have no effect."
                raise DefinitionError([self.problem(at, reason)])
            hint += place_hint(str(key), model)
            message = f"unknown key {dotted(at)!r}{'' if forbid else ' is ignored'}.{hint}"
            warnings.append(self.problem(at, message, warning=not forbid))
            del parent[key]
        elif kind == "string_type" and at in self.written and isinstance(value, int | float | None):
            parent[key] = self.written[at]
        elif kind in _EMPTY and value is None:
            parent[key] = _EMPTY[kind]()
        else:
            return False
        return True

    def _value_at(self, location: Location) -> Any:
        value = self.data
        try:
            for part in location:
                value = value[part]
        except (LookupError, TypeError):
            return None
        return value

    def _describe(self, error: ErrorDetails, secret: tuple[str, ...]) -> Problem:
        at, kind = self._existing(error["loc"]), error["type"]
        if kind == "missing":
            return self.problem(at, f"{dotted((*at, error['loc'][-1]))} is missing")
        message = f"expected {_EXPECTED[kind]}" if kind in _EXPECTED else error_reason(error)
        if message.startswith("expected") and ", got " not in message and not dotted(at).startswith(secret):
            message += f", got {_shown(error['input'])}"
        return self.problem(at, f"{dotted(at)}: {message}" if at else message)


def parse_yaml(content: bytes, path: Path | str) -> YamlDocument:
    """`path` only names the file in messages."""
    return YamlDocument(content, path)


def unreadable(path: Path | str, error: OSError) -> Problem:
    return Problem(path, None, f"cannot be read: {error.strerror}")


def read_bounded(path: Path | str, limit: int = MAX_BYTES + 1) -> bytes:
    """A YAML file's bytes: all of them, or just enough for `parse_yaml` to refuse it."""
    try:
        with open(path, "rb", _USUAL_BYTES) as file:  # noqa: PTH123
            start = file.read(min(limit, _USUAL_BYTES))
            return start if len(start) < _USUAL_BYTES else start + file.read(limit - len(start))
    except OSError as error:
        raise DefinitionError([unreadable(path, error)]) from None


def read_yaml(path: Path) -> YamlDocument:
    return parse_yaml(read_bounded(path), path)


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return "nothing" if value is None else clip(repr(value), 80)
