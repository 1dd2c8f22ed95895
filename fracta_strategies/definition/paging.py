"""How a binding gets all of a source's rows: its `pagination` and its `job`."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from fracta_strategies.definition.yaml_file import Model
from fracta_strategies.util.duration import Duration

# What says where a page starts, by mode. Each is `{{page.NAME}}` in a query.
_POSITIONS = {
    "offset": ["offset"],
    "cursor": ["cursor"],
    "page": ["number"],
    "keyset": ["key"],
    "time": ["start", "end"],
}
_NEEDED_KEYS = {
    "cursor": ("next_cursor_path", "the path of the cursor in a reply"),
    "keyset": ("key_path", "the field of a row that the query sorts by"),
    "time": ("time_path", "the field of a row that holds its time"),
}
_UNSORTED_SQL = re.compile(r"(?!.*\border\s+by\b).*\bselect\b.*\{\{\s*page\.offset", re.IGNORECASE | re.DOTALL)
_EPOCH_BOUND = re.compile(r"\{\{\s*page\.(?:start|end)\s*\|\s*epoch")


def _as_words(value: object) -> object:
    """A job's state may be a flag or a number."""
    return [str(item) if isinstance(item, int) else item for item in (value if isinstance(value, list) else [value])]


_Words = Annotated[list[str], BeforeValidator(_as_words, json_schema_input_type=str | int | list[str | int])]


def placeholders(template: Any, prefix: str) -> set[str]:
    """The NAME of each `{{prefix.NAME}}` in a JSON value."""
    return set(re.findall(rf"\{{\{{\s*{prefix}\.([^{{}}|\s]+)", json.dumps(template, default=str, ensure_ascii=False)))


class Pagination(Model):
    """How to ask for the next page. A `*_param` names an argument, and a `*_path` reads the reply."""

    mode: Literal["offset", "cursor", "page", "keyset", "time"]
    page_size: int = Field(100, gt=0, description="For mode time, the most rows that the source gives in one reply.")
    limit_param: str | Literal[False] | None = Field(None, description="false for a tool that takes no page size.")
    offset_param: str | None = None
    cursor_param: str | None = None
    page_param: str | None = None
    first_page: int = Field(1, ge=0, description="If omitted, page 0 is tried first to see whether it exists.")
    next_cursor_path: str | None = None
    total_path: str | None = None
    has_more_path: str | None = None
    pinned_args: dict[str, str] = Field({}, description="Arguments for later pages, as paths in the first reply.")

    key_path: str | None = Field(None, description="The field of a row that the query sorts by.")
    key_param: str | None = None
    first_key: Any = Field(None, description="A value before every key.")

    time_path: str | None = Field(None, description="The field of a row that holds its time.")
    start_param: str | None = None
    end_param: str | None = None
    start: Any = Field(None, description="If omitted, the value of start_param in mcp_args.")
    end: Any = Field(None, description="If omitted, the value of end_param in mcp_args, or now.")
    time_format: Literal["iso", "epoch_s", "epoch_ms"] = Field("iso", description="For start_param and end_param.")
    time_unit: Literal["s", "ms"] = Field("s", description="The shortest slice that the source can select.")

    @model_validator(mode="after")
    def _check_needed_keys(self) -> Self:
        key, meaning = _NEEDED_KEYS.get(self.mode, ("mode", ""))
        if not getattr(self, key):
            raise ValueError(f"mode {self.mode} needs {key}, {meaning}")
        if (self.time_format, self.time_unit) == ("epoch_s", "ms"):
            raise ValueError("time_format epoch_s cannot hold time_unit ms")
        return self

    @property
    def knows_first_page(self) -> bool:
        return "first_page" in self.model_fields_set

    @property
    def row_path(self) -> str | None:
        """The field of each row that paging goes by."""
        return {"keyset": self.key_path, "time": self.time_path}.get(self.mode)

    def params(self, in_query: bool = False) -> dict[str, str]:
        """The argument for each part of a page's position. Where the query pages itself, none is assumed."""
        named = {
            "limit": self.limit_param,
            "offset": self.offset_param,
            "cursor": self.cursor_param,
            "number": self.page_param,
            "key": self.key_param,
            "start": self.start_param,
            "end": self.end_param,
        }
        usual = {"limit": "limit", "offset": "offset", "cursor": "cursor", "number": "page"}
        assumed = {} if in_query or self.mode == "time" else usual
        keys = [key for key in ("limit", *_POSITIONS[self.mode]) if named[key] is not False]
        return {key: param for key in keys if (param := named[key] or assumed.get(key))}

    def check_arguments(self, template: dict[str, Any]) -> None:
        """Raises ValueError unless each call would say which page it is for."""
        used, positions = placeholders(template, "page"), _POSITIONS[self.mode]
        if unknown := used - {"limit", *positions}:
            known = " and ".join(f"{{{{page.{key}}}}}" for key in ("limit", *positions))
            raise ValueError(f"mode {self.mode} has no {{{{page.{min(unknown)}}}}}, only {known}")
        for key in positions:
            if key not in used and key not in self.params(bool(used)):
                param = "page" if key == "number" else key
                raise ValueError(f"mode {self.mode} needs {{{{page.{key}}}}} in mcp_args, or pagination.{param}_param")
        if "key" in used and self.first_key is None:
            raise ValueError("{{page.key}} needs pagination.first_key, a value before every key")
        texts = [value for value in template.values() if isinstance(value, str)]
        if any(map(_UNSORTED_SQL.match, texts)):
            raise ValueError("SQL with {{page.offset}} needs ORDER BY a unique key, or pages may skip and repeat rows")
        if self.time_unit == "ms" and _EPOCH_BOUND.search(json.dumps(template, default=str)):
            raise ValueError("the filter epoch writes seconds, so it cannot hold time_unit ms")

    @model_serializer(mode="wrap")
    def _omit_unset_first_page(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Bindings pass between processes as JSON, where the default would look as if the user had set it."""
        return {key: value for key, value in serialize(self).items() if key != "first_page" or self.knows_first_page}


class PolledJob(Model):
    """The binding's tool only starts the query. `{{job.PATH}}` is a value from its reply."""

    poll_tool: str
    poll_args: dict[str, Any] = {}
    poll_interval: Duration = Field(2.0, description="The longest pause between polls.")
    state_path: str
    running: _Words = Field(description="The states to wait in. Any state that is not listed is a failure.")
    done: _Words
    message_path: str | None = Field(None, description="Where a failed job says why.")
    results_tool: str | None = Field(None, description="If omitted, the rows are in the reply that says done.")
    results_args: dict[str, Any] = {}
    shared_args: _Words = Field([], description="The names of mcp_args that the later calls get too.")
