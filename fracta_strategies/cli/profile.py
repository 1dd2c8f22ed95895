"""The `profile` command."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from typer import Argument, Option

from fracta_strategies.cli.options import JsonOption, MemoryLimitOption, StrategiesOption, YearOption
from fracta_strategies.cli.report import command_line
from fracta_strategies.definition.binding import OnInvalid
from fracta_strategies.execution.job import DEFAULT_MEMORY_LIMIT
from fracta_strategies.execution.profile import MAX_PROFILE_BYTES
from fracta_strategies.scaffold import query_api
from fracta_strategies.util.terminal import cell, print_json, print_table, say, visible, warn
from fracta_strategies.util.text import counted, listing


def profile(
    path: Annotated[str, Argument(metavar="PATH", help="A file, a folder or a glob.")],
    field: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Only these fields, such as 'userIdentity.*'; repeatable.")
    ] = None,
    on_invalid: Annotated[
        OnInvalid | None, Option(help="For a bad record: stop (the default), or leave it out and count it.")
    ] = None,
    log_type: Annotated[str | None, Option(metavar="NAME", help="The log that this is, or none.")] = None,
    year: YearOption = None,
    memory_limit: MemoryLimitOption = DEFAULT_MEMORY_LIMIT,
    strategies: StrategiesOption = None,
    as_json: JsonOption = False,
) -> int:
    """See what a log is, what its fields hold, and which strategies can read it.

    \b
    Examples:
      fracta-strategies profile conn.log
      fracta-strategies profile 'trail/**/*.json.gz' --field 'requestParameters.*' --json
    """
    found = query_api.local_profile(
        path,
        fields=field or (),
        on_invalid=on_invalid,
        log_type=log_type,
        year=year,
        max_bytes=MAX_PROFILE_BYTES if as_json else None,
        memory_limit=memory_limit,
        strategies=strategies,
        audience="cli",
    )
    if as_json:
        print_json(found)
    else:
        _print(found, path)
    return 3 if found["partial"] else 0


def _print(found: Mapping[str, Any], path: str) -> None:
    say(visible(path), "bold")
    for label, text in _facts(found):
        say(f"{label:<10} {visible(text)}")
    if found["fields"]:
        say("")
        print_table(["field", "type", "nulls", "distinct", "commonest"], map(_field_row, found["fields"]))
    if names := found.get("left_out", {}).get("names"):
        say(f"\n{counted(len(names), 'more field')}, which --field shows: {visible(listing(names, 20))}", "dim")
    if strategies := found.get("strategies"):
        say("\nStrategies that fit:", "bold")
    for each in strategies or ():
        tables = [*(f"{name}={path}" for name in each["tables"]), *(f"{name}=PATH" for name in each.get("needs", ()))]
        words = [word for table in tables for word in ("--table", table)]
        say(f"  {visible(command_line(['run', each['name'], *words]))}")
    for warning in found.get("warnings", ()):
        warn(warning)


def _facts(found: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    yield "rows", f"{found['rows']:,}"
    if "format" in found:
        yield "format", found["format"]
    for key in ("log_types", "events"):
        if key in found:
            yield key.replace("_", " "), ", ".join(f"{name} ({count:,})" for name, count in found[key].items())
    if span := found.get("time_span"):
        yield "time span", f"{span['first']} to {span['last']} ({span['field']})"
    yield from (("assumed", sentence) for sentence in found.get("receipt", {}).get("assumed", ()))


def _field_row(field: Mapping[str, Any]) -> list[object]:
    nulls = re.sub(r"\.0%", "%", f"{field['nulls']:.1%}")
    commonest = ", ".join(f"{cell(value)} ({count:,})" for value, count in field["top"])
    return [field["name"], field["type"], nulls, field["distinct"], commonest]
