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
