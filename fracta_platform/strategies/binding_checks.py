"""Refuses a draft's binding that could never fetch, which would otherwise show only at the first run."""

from fracta_platform.errors import BadRequestError
from fracta_platform.proxy.pool import Backends
from fracta_platform.strategies.help import BINDING as EXAMPLE
from fracta_strategies.errors import FractaError
from fracta_strategies.host import BINDING, SourceBinding, clip, listing, nearest, parse_binding

MAX_ERRORS = 5
MAX_TOOLS_NAMED = 10


async def check_binding(text: str, backends: Backends) -> list[str]:
    """Returns a warning for each tool whose server is down, since its tools are then not known."""
    file = parse_binding(text.encode(), BINDING)
    entries, errors, warnings = file.binding.source_bindings, [], []
    if not entries and not file.binding.field_overrides:
        errors.append("The binding has no source_bindings.")
    for table, entry in entries.items():
        if entry.stager != "fetch":
            errors += [f"Table {clip(table, 80)!r} names no mcp_tool."] if _lacks_tool(entry) else []
            continue
        try:
            errors += [_unknown_tool(table, tool, backends) for tool in entry.tools if not await backends.resolve(tool)]
        except FractaError as error:
            warnings.append(f"{clip(entry.tool, 140)} could not be checked: {clip(error.message, 300)}")
    if errors:
        causes = [*errors[:MAX_ERRORS], *(clip(str(each), 300) for each in file.warnings[:MAX_ERRORS])]
        lines = ["Nothing was written.", *causes, "A binding has this shape:", EXAMPLE.rstrip()]
        raise BadRequestError("\n".join(lines), code="invalid_definition")
    return warnings


def _lacks_tool(entry: SourceBinding) -> bool:
    """An entry needs no tool if it only says how to read a file, or leaves its rows to an agent or the steps."""
    describes_a_call = entry.mcp_args or entry.pagination
    return not entry.fetch_mode and bool(describes_a_call or not entry.model_fields_set)


def _unknown_tool(table: str, tool: str, backends: Backends) -> str:
    known = sorted(each.full_name for each in backends.offered())
    why = backends.withheld(tool) or "unknown"
    hint = nearest(tool, known) or f" Its tools are: {listing(known, MAX_TOOLS_NAMED)}."
    return f"Table {clip(table, 80)!r} is fetched with {clip(tool, 140)!r}, which is {why} on this gateway.{hint}"
