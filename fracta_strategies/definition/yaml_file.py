"""YAML files as checked models, with every fault reported at its line.

A field that wants text gets it as written, so `version: 1.10` stays "1.10". An unknown key is a warning.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from fracta_strategies.definition.yaml_tree import MAX_BYTES, Location, Tree
from fracta_strategies.errors import DefinitionError, Problem
from fracta_strategies.util.text import clip, nearest

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_EXPECTED = {
    "model_type": "a mapping",
    "dict_type": "a mapping",
    "list_type": "a list",
    "string_type": "text",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "int_type": "a whole number",
    "int_parsing": "a whole number",
    "int_from_float": "a whole number",
    "float_type": "a number",
    "float_parsing": "a number",
}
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


class Document(Tree):
    """A parsed file. `data` may be changed in place before `to_model`."""

    def line_of(self, *location: str | int) -> int:
        """The line of a value, or of the nearest value around it."""
        return self.lines.get(self._existing(location), 1)

    def problem(self, location: Location, message: str, *, warning: bool = False) -> Problem:
        return Problem(self.path, self.line_of(*location), message, "warning" if warning else "error")

    def to_model(self, model: type[M]) -> tuple[M, list[Problem]]:
        """The model and the warnings. Raises DefinitionError, which holds the warnings too."""
        warnings: list[Problem] = []
        if self.data is None:
            self.data = {}
        while True:  # Each round mends at least one value for good, or raises.
            known_beside: dict[str, list[str]] = {}
            try:
                return model.model_validate(self.data, context=known_beside), warnings
            except ValidationError as error:
                faults = error.errors(include_url=False)
            mended = [self._mend(fault, known_beside, warnings) for fault in faults]
            if not any(mended):
                problems = dict.fromkeys([*map(self._describe, faults), *warnings])
                raise DefinitionError(sorted(problems, key=lambda problem: problem.line or 0))

    def _existing(self, location: Location) -> Location:
        """Pydantic's location without what is not in the file: missing keys, and the names of a union's members."""
        found: Location = ()
        for part in location:
            if (*found, part) in self.lines:
                found = (*found, part)
        return found

    def _mend(self, fault: "ErrorDetails", known_beside: dict[str, list[str]], warnings: list[Problem]) -> bool:
        at, kind = self._existing(fault["loc"]), fault["type"]
        parent = self._at(at[:-1])
        if not at or parent is None or (isinstance(parent, dict) and at[-1] not in parent):
            return False
        key, value = at[-1], parent[at[-1]]
        if kind == "extra_forbidden" and key == fault["loc"][-1]:
            hint = nearest(str(key), known_beside.get(str(key), []))
            warnings.append(self.problem(at, f"unknown key {_dotted(at)!r} is ignored.{hint}", warning=True))
            del parent[key]
        elif kind == "string_type" and at in self.written and isinstance(value, int | float | None):
            parent[key] = self.written[at]
        elif kind in _EMPTY and value is None:
            parent[key] = _EMPTY[kind]()
        else:
            return False
        return True

    def _at(self, location: Location) -> Any:
        value = self.data
        try:
            for part in location:
                value = value[part]
        except (LookupError, TypeError):
            return None
        return value

    def _describe(self, fault: "ErrorDetails") -> Problem:
        at, kind = self._existing(fault["loc"]), fault["type"]
        if kind == "missing":
            return self.problem(at, f"{_dotted((*at, fault['loc'][-1]))} is missing")
        if kind in _EXPECTED:
            message = f"expected {_EXPECTED[kind]}"
        else:
            message = fault["msg"].removeprefix("Value error, ").replace("Input should be", "expected")
        if message.startswith("expected") and ", got " not in message:
            message += f", got {_shown(fault['input'])}"
        return self.problem(at, f"{_dotted(at)}: {message}" if at else message)


def parse_yaml(content: bytes, path: Path | str) -> Document:
    """`path` only names the file in messages."""
    return Document(content, path)


def read_bounded(path: Path) -> bytes:
    """A YAML file's bytes: all of them, or just enough for `parse_yaml` to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise DefinitionError([Problem(path, None, f"cannot be read: {error.strerror}")]) from None


def read_yaml(path: Path) -> Document:
    return parse_yaml(read_bounded(path), path)


def _dotted(location: Location) -> str:
    return clip(".".join(map(str, location)), 200)


def _shown(value: object) -> str:
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    return "nothing" if value is None else clip(repr(value), 80)
