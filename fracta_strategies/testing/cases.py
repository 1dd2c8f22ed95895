"""A test case: `tests/<name>.yaml` in a strategy's folder, with a run's input and its expected result."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from fracta_strategies.definition.binding import StringList
from fracta_strategies.definition.contract import Contract
from fracta_strategies.definition.links import inside
from fracta_strategies.definition.values import to_datetime
from fracta_strategies.definition.yaml_file import Model, read_yaml
from fracta_strategies.errors import DefinitionError
from fracta_strategies.util.text import nearest

FOLDER = "tests"
SUFFIXES = (".yaml", ".yml")

Rows = list[dict[str, Any]]


def _path_or_rows(value: object) -> object:
    if isinstance(value, str) or (isinstance(value, list) and all(isinstance(row, dict) for row in value)):
        return value
    raise ValueError("expected a path, or a list of rows that are each a mapping")


def check_time(text: str) -> str:
    to_datetime(text, datetime.now(UTC))
    return text


class Call(Model):
    """A tool call that the run may make, and its answer. With no answer, the tool is only listed."""

    tool: str = Field(description="server.tool")
    arguments: dict[str, Any] | None = Field(None, description="Must match exactly. Left out, any arguments match.")
    result: Any = Field(None, description="Text, or a JSON value.")
    error: str | None = Field(None, description="The message of the MCPToolError that the call raises.")

    @model_validator(mode="after")
    def _has_one_answer(self) -> Self:
        if self.error is not None and "result" in self.model_fields_set:
            raise ValueError("a call has a result or an error: keep one")
        return self

    @property
    def answers(self) -> bool:
        return self.error is not None or "result" in self.model_fields_set


class Case(Model):
    """A strategy's tests/<name>.yaml."""

    params: dict[str, Any] = {}
    now: Annotated[str, AfterValidator(check_time)] | None = Field(None, description="Fixes ctx.now. ISO 8601.")
    tables: dict[str, Annotated[str | Rows, PlainValidator(_path_or_rows, json_schema_input_type=str | Rows)]] = Field(
        {}, description="Each table's rows, or a path from this file's folder."
    )
    graph: StringList | None = Field(None, description="Cypher that seeds a temporary graph. By default there is none.")
    mcp: list[Call] | None = Field(None, description="The calls that may be made. Left out, ctx.mcp is None.")
    expect: Any = Field(
        None, description="The result. A mapping may leave keys out; a list must match in full, in order."
    )
    expect_error: str | None = Field(None, description="A part of the message that the run fails with.")

    @model_validator(mode="after")
    def _expects_one_thing(self) -> Self:
        if self.expect is not None and self.expect_error is not None:
            raise ValueError("a case has expect or expect_error: keep one")
        return self

    @property
    def expects_nothing(self) -> bool:
        return self.expect in (None, {}) and not (self.expect_error or "").strip()


def read_case(path: Path, contract: Contract, *, may_expect_nothing: bool = False) -> Case:
    """A misspelt key, param or table is an error here, because the case would not test what it appears to."""
    document = read_yaml(inside(path.parent.parent, path))
    case, unknown = document.to_model(Case, forbid_unknown=True)
    problems = list(unknown)
    for key, known in (("params", contract.params), ("tables", contract.requires.tables)):
        problems += [
            document.problem((key, name), f"{key}.{name} is not in the contract.{nearest(name, known)}")
            for name in getattr(case, key)
            if name not in known
        ]
    if case.expects_nothing and not (may_expect_nothing or unknown):
        problems.append(document.problem(("expect",), "the case expects nothing. Give expect or expect_error"))
    if problems:
        raise DefinitionError(problems)
    as_written = {
        name: document.written["params", name]
        for name, value in case.params.items()
        if contract.params[name].type == "str" and isinstance(value, int | float)
    }
    return case.model_copy(update={"params": case.params | as_written})


def is_case_file(path: Path) -> bool:
    return path.suffix in SUFFIXES and path.parent.name == FOLDER and not path.name.startswith((".", "_"))


def case_files(directory: Path) -> list[Path]:
    """The case files of the strategy in `directory`."""
    return sorted(path for path in directory.glob(f"{FOLDER}/*") if is_case_file(path) and path.is_file())
