"""contract.yaml: what a strategy is called, what it takes and what it needs."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator
from pydantic_core import PydanticKnownError

from fracta_strategies.definition.event_kinds import EventKind, KindName, event_kind
from fracta_strategies.definition.values import ParamType, convert
from fracta_strategies.definition.yaml_file import Model
from fracta_strategies.util.text import clip, listing, nearest

MAX_EVENT_COLUMNS = 90

_NAME = re.compile(r"\w[\w.-]{0,127}")
_TYPE_ALIASES = {"INT64": "BIGINT", "FLOAT64": "DOUBLE"}


def check_name(name: str) -> str:
    """Strategy and table names become file names, so a name must never be a path."""
    if not _NAME.fullmatch(name):
        raise ValueError(f"expected a name of at most 128 letters, digits and _ . -, got {clip(name, 140)!r}")
    return name


def _text_as_written(value: Any, info: ValidationInfo) -> Any:
    """For a `str` param, make the YAML reader retry with the original text, so that `1.10` is not read as 1.1."""
    if info.data.get("type") == "str" and isinstance(value, int | float):
        raise PydanticKnownError("string_type")
    return value


def _check_distinct(by_name: dict[str, Any]) -> dict[str, Any]:
    seen: dict[str, str] = {}
    for name in by_name:
        if (other := seen.setdefault(name.lower(), name)) != name:
            raise ValueError(f"{other!r} and {name!r} are one name to DuckDB, which ignores letter case")
    return by_name


DistinctNames = AfterValidator(_check_distinct)
Name = Annotated[str, AfterValidator(check_name)]
ParamValue = Annotated[Any, AfterValidator(_text_as_written)]


class Param(Model):
    """A value that the caller passes."""

    type: ParamType = "str"
    required: bool = False
    default: ParamValue = None
    description: str = ""
    choices: list[ParamValue] | None = Field(None, min_length=1, description="For a list, they apply to each item.")
    min: int | float | None = None
    max: int | float | None = None

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        if self.type not in ("int", "float") and (self.min, self.max) != (None, None):
            raise ValueError(f"min and max apply to an int or a float, not to a {self.type}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min {self.min} is above max {self.max}")
        now = datetime.now(UTC)
        for label, value in [*(("choice", choice) for choice in self.choices or ()), ("default", self.default)]:
            try:
                if value is not None:
                    self.checked([value] if self.type == "list" and label == "choice" else value, now)
            except ValueError as error:
                raise ValueError(f"the {label} {clip(repr(value), 80)} does not fit: {error}") from None
        return self

    def checked(self, given: object, now: datetime) -> Any:
        """The value as this param's type. Raises ValueError saying what was expected."""
        value = convert(given, self.type, now)
        if self.choices and self.type == "list":
            allowed = set(map(str, self.choices))
            if not allowed.issuperset(map(str, value)):
                raise ValueError(f"expected items among {listing(map(str, self.choices))}")
        elif self.choices and value not in [convert(choice, self.type, now) for choice in self.choices]:
            raise ValueError(f"expected one of {listing(map(str, self.choices))}")
        if self.min is not None and value < self.min:
            raise ValueError(f"expected at least {self.min}")
        if self.max is not None and value > self.max:
            raise ValueError(f"expected at most {self.max}")
        return value


class Column(Model):
    """A column that the steps read."""

    type: str = Field("VARCHAR", min_length=1, description="Any DuckDB type, or INT64 or FLOAT64.")
    semantic: str | None = Field(None, description="What the column means, for matching it to a source's field.")
    description: str = ""
    optional: bool = Field(False, description="NULL where the source has no such field.")
    aliases: list[str] = Field([], description="Other field names or paths to try, in order.")

    @field_validator("type")
    @classmethod
    def _resolve_type_alias(cls, name: str) -> str:
        return _TYPE_ALIASES.get(name.upper(), name)


def kind_column(kind: EventKind, name: str) -> Column:
    """As an optional column of a table."""
    return Column(**_from_kind(kind, name), optional=True)


def _from_kind(kind: EventKind, name: str) -> dict[str, Any]:
    own = kind.columns[name]
    return {"type": own.type, "semantic": own.semantic, "description": own.description, "aliases": own.aliases}


def _event_column(kind: EventKind, name: str, given: Any) -> Any:
    """What a contract says of a column, completed from its kind."""
    given = given.model_dump(exclude_unset=True) if isinstance(given, Column) else {} if given is None else given
    if not isinstance(given, dict):
        return given
    if name not in kind.columns:
        if "type" not in given:
            advice = nearest(name, kind.columns) or " To read a field of that name, give the column a type."
            raise ValueError(f"{kind.name} events have no column {clip(name, 80)!r}.{advice}")
        return given
    own = _from_kind(kind, name)
    declared = str(given.get("type", own["type"])).upper()
    if _TYPE_ALIASES.get(declared, declared) != own["type"]:
        raise ValueError(f"{name} is a {own['type']} in {kind.name} events, not a {clip(declared, 80)}")
    aliases = given.get("aliases", [])
    if isinstance(aliases, list):
        aliases = aliases + [alias for alias in own["aliases"] if alias not in aliases]
    return own | given | {"aliases": aliases}


Columns = Annotated[dict[Annotated[str, Field(min_length=1)], Column], DistinctNames]


class Table(Model):
    """A table that is staged before the first step. With no `columns`, it has whatever its source has.

    With `events`, its rows are the events of that kind that log types find in the source.
    """

    description: str = ""
    optional: bool = Field(False, description="With no source, the table does not exist.")
    volume_hint: str | None = None
    events: KindName | None = Field(None, description="The kind supplies each column's type, tag and aliases.")
    also_events: list[str] = Field([], description="List params that name more codes of records that are events.")
    sigma: Literal["rules", "events"] | None = Field(None, description="Sigma rules, or the records that they run on.")
    columns: Columns = Field({}, validate_default=True, description="With events, a list of names will do.")
    writable: bool = Field(False, description="A real table that steps may change, rather than a view.")

    @property
    def uses_log_types(self) -> bool:
        return bool(self.events) or self.sigma == "events"

    def own_aliases(self, column: str) -> list[str]:
        """Without those that its event kind supplies."""
        known = event_kind(self.events).columns if self.events else {}
        return [
            each for each in self.columns[column].aliases if column not in known or each not in known[column].aliases
        ]

    @field_validator("columns", mode="before", json_schema_input_type=Columns | list[str])
    @classmethod
    def _complete_from_kind(cls, columns: Any, info: ValidationInfo) -> Any:
        if not info.data.get("events"):
            return columns
        kind = event_kind(info.data["events"])
        if isinstance(columns, list) and all(isinstance(name, str) for name in columns):
            columns = dict.fromkeys(columns)
        if not isinstance(columns, dict):
            return columns
        columns = columns or {name: {"optional": True} for name in kind.columns}
        if len(columns) > MAX_EVENT_COLUMNS:
            raise ValueError(f"a table of events has at most {MAX_EVENT_COLUMNS} columns")
        if columns.keys() & {"event_kind", "event_code"} & kind.columns.keys() and "log_type" not in columns:
            columns = {**columns, "log_type": {"optional": True}}  # A code means nothing without its log.
        return {name: _event_column(kind, name, given) for name, given in columns.items()}


class Requires(Model):
    """What a run must be given."""

    graph: bool = Field(False, description="Supply ctx.graph where there is one.")
    mcp: bool = Field(False, description="Refuse to run without ctx.mcp.")
    duckdb: bool = Field(True, description="ctx.duckdb is always there.")
    sources: list[str] = []
    tables: Annotated[dict[Name, Table], DistinctNames] = {}
    external_access: bool = Field(False, description="Let SQL read and write files and Python variables.")

    @model_validator(mode="after")
    def _check_sigma_tables(self) -> Self:
        tables = [table for table in self.tables.values() if table.sigma]
        if tables and [table.sigma for table in tables].count("rules") != 1:
            raise ValueError("sigma: events needs exactly one table with sigma: rules")
        for table in tables:
            if (
                table.events
                or table.optional
                or set(table.columns) != ({"path", "text"} if table.sigma == "rules" else set())
            ):
                raise ValueError(
                    "a sigma table is not optional and has no events. Only rules have columns: path and text"
                )
        return self

    @property
    def event_kinds(self) -> list[str]:
        """Those whose log types a run may use. Sigma rules use them all."""
        if any(table.sigma for table in self.tables.values()):
            return sorted(get_args(KindName))
        return sorted({table.events for table in self.tables.values() if table.events})


class McpHint(Model):
    """A tool that an agent might fetch a table with."""

    tool: str = ""
    purpose: str = ""
    stage_as: str | None = None


class Discovery(Model):
    """Advice to an agent that stages the tables itself."""

    description: str = ""
    mcp_hints: list[McpHint] = []


class Contract(Model):
    """A strategy's contract.yaml."""

    name: Name
    description: str = ""
    tags: list[str] = []
    version: str = Field("1", min_length=1, max_length=64)
    params: dict[str, Param] = {}
    requires: Requires = Field(default_factory=Requires)
    pinned_backend: str | None = None
    discovery: Discovery | None = None

    @model_validator(mode="after")
    def _check_also_events(self) -> Self:
        for name, table in self.requires.tables.items():
            if table.also_events and not table.events:
                raise ValueError(f"table {name} has also_events, but no events")
            for param in table.also_events:
                if param not in self.params or self.params[param].type != "list":
                    raise ValueError(f"table {name}: also_events names {param!r}, which is not a list param")
        return self
