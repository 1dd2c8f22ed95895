"""The options that several commands share, and parsing of NAME=VALUE."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from fracta_strategies.errors import UsageError
from fracta_strategies.util.text import clip

StrategyArgument = Annotated[str, typer.Argument(metavar="STRATEGY", help="A strategy's name, or its directory.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON document, for a failure too.")]
StrategiesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--strategies",
        metavar="DIR",
        help="Where to look; repeatable. By default FRACTA_STRATEGIES, else ./strategies and the shipped library.",
    ),
]
ParamsOption = Annotated[str | None, typer.Option(metavar="JSON", help="Params as a JSON object. -p wins over it.")]
TableOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME=PATH", help="A table's file, folder or glob; repeatable.")
]
MapOption = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="TABLE.COLUMN=FIELD", help="The field to read a column from; repeatable."),
]
LogTypeOption = Annotated[
    list[str] | None,
    typer.Option(metavar="TABLE=NAME", help="The log that a table of events holds, or none; repeatable."),
]
YearOption = Annotated[
    int | None, typer.Option("--year", metavar="YEAR", help="For a log whose times have none, such as syslog.")
]
McpConfigOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="MCP servers, as the mcpServers JSON that MCP clients use.")
]
GatewayOption = Annotated[
    str | None, typer.Option(metavar="URL", help="A fracta gateway. Its token goes in FRACTA_GATEWAY_TOKEN.")
]
MemoryLimitOption = Annotated[str, typer.Option(metavar="SIZE", help="DuckDB's memory.")]


def pairs(given: Iterable[str] | None, option: str, form: str) -> dict[str, str]:
    """`form` is what the option's help calls its value, such as NAME=PATH."""
    found: dict[str, str] = {}
    for text in given or ():
        name, equals, value = text.partition("=")
        if not (name and equals):
            raise UsageError(f"{option} takes {form}, got {clip(text, 200)!r}.")
        if name in found:
            raise UsageError(f"{option} gives {clip(name, 140)!r} twice. Keep one.")
        found[name] = value
    return found
