"""The base of the JSON messages between the gateway, the runner and a run, and those about strategies' files."""

from pydantic import BaseModel, ConfigDict

from fracta_strategies import Contract


class Message(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", ser_json_inf_nan="constants")

    def encoded(self) -> bytes:
        return self.model_dump_json().encode()


class StrategyInfo(Message):
    """A strategy as the runner found it."""

    contract: Contract
    relative_path: str
    shipped: bool = False
    code_sha256: str
    binding: bytes | None = None
    """Its own binding.yaml."""
    log_types_hash: str | None = None
    """Of the log types that can affect its tables."""
    log_types: dict[str, list[str]] = {}
    """For each event kind in its contract, the log types that give it."""
    readme: str = ""
    """The start of its README. Only a listing has it."""


class Listing(Message):
    digest: str
    entries: list[StrategyInfo] | None
    """None if the digest in the request is still current."""


class Bundle(StrategyInfo):
    """A strategy with every file that `code_sha256` covers."""

    files: dict[str, bytes]
    log_type_files: dict[str, bytes] = {}
    """The project's own, if it has a table of events."""
    warnings: list[str] = []


class StrategyDraft(Message):
    """The files of `strategy_create`, by their paths in the strategy's directory."""

    files: dict[str, str]
    force: bool
    by_operator: bool


class CheckedDraft(Message):
    entry: StrategyInfo
    warnings: list[str]
    cases: int
    untried: str | None = None
    """Why none of its code was run, if so."""


class ProjectLogTypes(Message):
    files: dict[str, bytes]


class CheckReport(Message):
    errors: list[str]
    warnings: list[str]
    cases: int
