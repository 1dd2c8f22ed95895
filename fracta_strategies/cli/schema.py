"""The `schema` command."""

import json
from typing import Annotated, Literal

from typer import Argument, Option

from fracta_strategies.definition.binding import Binding
from fracta_strategies.definition.contract import Contract
from fracta_strategies.definition.json_schemas import json_schema
from fracta_strategies.definition.yaml_file import Model
from fracta_strategies.testing.cases import Case

_MODELS: dict[str, type[Model]] = {"contract": Contract, "binding": Binding, "case": Case}


def schema(
    kind: Annotated[Literal["contract", "binding", "case"], Argument(help="The kind of YAML file.")],
    _: Annotated[bool, Option("--json", hidden=True)] = False,
) -> None:
    """Print the JSON Schema of a kind of file, for an editor to complete and check it with.

    \b
    Example:
      fracta-strategies schema contract > contract.schema.json
    """
    print(json.dumps(json_schema(_MODELS[kind]), indent=2))
