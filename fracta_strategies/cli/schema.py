"""The `schema` command."""

import json
from typing import Annotated, Any, Literal

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema
from typer import Argument, Option

from fracta_strategies.definition.binding import Binding
from fracta_strategies.definition.contract import Contract
from fracta_strategies.definition.log_types import LogType
from fracta_strategies.definition.yaml_file import Model
from fracta_strategies.testing.cases import Case

_MODELS: dict[str, type[Model]] = {"contract": Contract, "binding": Binding, "case": Case, "log-type": LogType}


class _AsWritten(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        """To an editor `version: 1.10` is a number, though we read it as text."""
        return {**super().str_schema(schema), "type": ["string", "number", "boolean"]}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema(
    kind: Annotated[Literal["contract", "binding", "case", "log-type"], Argument(help="The kind of YAML file.")],
    _: Annotated[bool, Option("--json", hidden=True)] = False,
) -> None:
    """Print the JSON Schema of a kind of file, for an editor to complete and check it with.

    \b
    Example:
      fracta-strategies schema contract > contract.schema.json
    """
    generated = _MODELS[kind].model_json_schema(schema_generator=_AsWritten)
    print(json.dumps({"$schema": _AsWritten.schema_dialect, **generated}, indent=2))
