"""The arguments of a first-party tool.

They are declared with real JSON types. A string in their place is read too: JSON inside a string, a comma list, "true"
or "5". An argument that is declared as text is never reinterpreted, and an unknown one is an error.
"""

import json
from collections.abc import Mapping
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from fracta_platform.errors import BadRequestError
from fracta_strategies.host import describe_errors


class _BriefSchema(GenerateJsonSchema):
    """Leaves out what costs a model tokens and tells it nothing: titles, and null as a way to say "not given"."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_field_schema(self, schema: core_schema.ModelField) -> JsonSchemaValue:
        field = super().model_field_schema(schema)
        if field.get("default", ...) in (None, "", [], {}):
            del field["default"]
        if choices := [choice for choice in field.pop("anyOf", []) if choice != {"type": "null"}]:
            field |= choices[0] if len(choices) == 1 else {"anyOf": choices}
        return field


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    @cache
    def input_schema(cls) -> dict[str, Any]:
        schema = cls.model_json_schema(schema_generator=_BriefSchema)
        return {key: value for key, value in schema.items() if key not in ("title", "description")}

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> Self:
        """Null, or an empty string for an optional argument, counts as not given."""
        schema = cls.input_schema()
        declared, required = schema["properties"], schema.get("required", ())
        values = {
            name: _as_declared(name, value, declared.get(name, {}))
            for name, value in given.items()
            if value is not None and (value != "" or name in required)
        }
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            errors = describe_errors(error.errors(), show_input=True)
            raise _bad_arguments(errors, f"This tool takes: {', '.join(declared) or 'none'}.") from None


def _as_declared(name: str, value: Any, schema: Mapping[str, Any]) -> Any:
    """Lists and objects from strings. Pydantic itself reads numbers and booleans from them."""
    types = {choice.get("type", "object" if "$ref" in choice else None) for choice in schema.get("anyOf", [schema])}
    if not isinstance(value, str) or "string" in types or not types & {"array", "object"}:
        return value
    if "array" in types and not value.lstrip().startswith(("[", "{")):
        return [item.strip() for item in value.split(",") if item.strip()]
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        raise _bad_arguments(f"{name} is a string that is not valid JSON ({error})") from None


def _bad_arguments(reason: str, hint: str = "") -> BadRequestError:
    return BadRequestError(f"Bad arguments: {reason}.", code="invalid_arguments", hint=hint)
