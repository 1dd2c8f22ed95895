"""binding.yaml: where each table comes from, and how its source's fields become the contract's columns."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
    model_validator,
)

from fracta_strategies.definition.paging import Pagination, PolledJob, placeholders
from fracta_strategies.definition.presets import with_preset
from fracta_strategies.definition.yaml_file import Model
from fracta_strategies.util.duration import Duration

OnInvalid = Literal["fail", "nullify"]
FetchMode = Literal["fracta_mcp_gateway", "mcp_client", "mcp", "native", "strategy_native"]


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


StringList = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]
"""A string, or a list of strings."""


class FieldMapping(Model):
    """Where a column's value is, and how to read it."""

    path: str | None = Field(None, description="If omitted, the column's name and aliases are tried.")
    format: str | None = Field(
        None,
        description="A strptime pattern, epoch_s, epoch_ms, epoch_us, epoch_ns, filetime, ticks, webkit, "
        "decimal_comma or decimal_point.",
    )
    timezone: str | None = Field(None, description="For times without a time zone.")
    year: int | None = Field(None, ge=1, le=9999, description="For times without a year.")
    values: dict[str, StringList] | None = Field(None, description="Each value, with the source's values that mean it.")


def _as_mapping(value: object) -> object:
    return {"path": value} if isinstance(value, str | int | float) else value


PathOrMapping = Annotated[FieldMapping, BeforeValidator(_as_mapping, json_schema_input_type=str | FieldMapping)]


class SourceBinding(Model):
    """The source of one table."""

    preset: str | None = Field(None, description="A known server, which gives the keys that are left out.")
    fetch_mode: FetchMode | None = Field(None, description="By default, we fetch where mcp_tool is named.")
    mcp_server: str | None = None
    mcp_tool: str | None = None
    mcp_args: dict[str, Any] = {}

    backend: str | None = None
    config_key: str | None = None
    index: str | None = None
    query_template: str | None = None

    response_format: Literal["json", "csv", "ndjson"] | None = None
    response_adapter: str | None = None
    items_path: str | None = None
    single_item: bool = False
    columns_path: str | None = Field(None, description="The names of the cells, where rows are arrays.")
    truncated_path: StringList = Field([], description="The server's own flags for an incomplete reply.")
    row_cap: list[int | str] = Field([], description="A reply with this many rows was cut. Text names an argument.")
    total_path: str | None = None
    id_path: str | None = Field(None, description="A field that is unique to each row. Duplicates are reported.")
    ignore_signals: StringList = Field([], description="Reply members that only look like truncation or failure.")

    field_map: dict[str, PathOrMapping] = {}
    on_invalid: OnInvalid = "fail"
    encoding: str | None = None
    log_type: str | None = Field(None, description="For a table of events: the log that this is, or none.")
    year: int | None = Field(None, ge=1, le=9999, description="For a log whose times have none, such as syslog.")

    max_rows: int = Field(10_000, gt=0)
    timeout: Duration = Field(30.0, description="For each call.")
    total_timeout: Duration = Field(300.0, description="For the entire table.")
    pagination: Pagination | None = None
    job: PolledJob | None = None

    @model_serializer(mode="wrap")
    def _omit_unset_row_cap(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """Bindings pass between processes as JSON, where the default would look like the user's `row_cap: []`."""
        is_set = "row_cap" in self.model_fields_set
        return {key: value for key, value in serialize(self).items() if key != "row_cap" or is_set}

    @model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        return with_preset(given) if isinstance(given, dict) and isinstance(given.get("preset"), str) else given

    @model_validator(mode="after")
    def _check_keys_agree(self) -> Self:
        if self.stager == "fetch" and not self.mcp_tool:
            raise ValueError(f"fetch_mode {self.fetch_mode} needs mcp_tool")
        if self.response_format and self.response_adapter:
            raise ValueError("response_adapter replaces response_format: keep only one")
        if self.pagination:
            self.pagination.check_arguments(self.arguments)
            if self.pagination.row_path and self.response_format == "csv":
                raise ValueError(f"mode {self.pagination.mode} needs rows in JSON, not CSV")
        elif self.pages_in_query:
            raise ValueError("{{page...}} needs `pagination`, as in {mode: offset, page_size: 1000}")
        if placeholders(self.arguments, "job"):
            raise ValueError("{{job...}} comes from the first reply, so it belongs in poll_args or results_args")
        if self.job and placeholders([self.job.poll_args, self.job.results_args], "page"):
            raise ValueError("{{page...}} belongs in mcp_args. To page a job's results, name pagination's *_param keys")
        return self

    @property
    def stager(self) -> Literal["fetch", "agent", "native"]:
        """What supplies the rows: a fetch, an agent, or the strategy's own steps."""
        if self.fetch_mode in ("native", "strategy_native"):
            return "native"
        return "agent" if self.fetch_mode == "mcp" or not (self.fetch_mode or self.mcp_tool) else "fetch"

    @property
    def tool(self) -> str:
        """The tool's qualified name, `server.tool`."""
        tool = self.mcp_tool or ""
        return f"{self.mcp_server}.{tool}" if self.mcp_server and not tool.startswith(f"{self.mcp_server}.") else tool

    @property
    def tools(self) -> list[str]:
        """Every tool that a fetch calls."""
        later = [self.job.poll_tool, self.job.results_tool] if self.job else []
        return list(dict.fromkeys([self.tool, *(self.qualified(tool) for tool in later if tool)]))

    def qualified(self, tool: str) -> str:
        """Another tool of the same server."""
        server = self.mcp_server or (self.tool.partition(".")[0] if "." in self.tool else None)
        return f"{server}.{tool}" if server and not tool.startswith(f"{server}.") else tool

    @property
    def arguments(self) -> dict[str, Any]:
        """The first call's arguments, with their placeholders."""
        hints = {"index": self.index, "query": self.query_template}
        return self.mcp_args or {key: hint for key, hint in hints.items() if hint}

    @property
    def pages_in_query(self) -> bool:
        return bool(placeholders(self.arguments, "page"))

    @property
    def pages_job_results(self) -> bool:
        """Whether one job's results are paged, rather than a job being started for each page."""
        return bool(self.job and self.pagination and not self.pagination.row_path and not self.pages_in_query)


class Binding(Model):
    """A strategy's binding.yaml. Other top-level keys belong to the strategy's own code."""

    model_config = ConfigDict(extra="ignore")

    source_bindings: dict[str, SourceBinding] = {}
    field_overrides: dict[str, dict[str, str]] = Field({}, description="By semantic, then by table: a field.")
