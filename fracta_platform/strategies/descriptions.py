"""What `strategy_describe` adds to, and leaves out of, a strategy's details."""

from typing import Any, cast

from fracta_platform.runner.messages import Bundle
from fracta_platform.strategies.repository import LoadedStrategy
from fracta_strategies.host import BINDING, CODE, CONTRACT, listing, size_of

MAX_FILES_BYTES = 64 * 1024
_SOURCE_SUFFIXES = (".py", ".sql")


def source_files(strategy: LoadedStrategy) -> dict[str, Any]:
    """The contract, the binding that applies and the code. Any other file may hold real data, so it is only named."""
    bundled = cast(Bundle, strategy.entry).files
    code = [CODE, *(name for name in bundled if name.endswith(_SOURCE_SUFFIXES))]
    wanted = {CONTRACT: bundled[CONTRACT], BINDING: strategy.binding} | {name: bundled.get(name) for name in code}
    files, too_large, room = {}, [], MAX_FILES_BYTES
    for name, content in wanted.items():
        if content is None:
            continue
        text = content.decode(errors="replace")
        if (size := size_of({name: text})) > room:
            too_large.append(name)
        else:
            files[name], room = text, room - size
    left_out = {f"over {MAX_FILES_BYTES:,} bytes in all": too_large, "not code": sorted(bundled.keys() - wanted)}
    notes = {why: listing(names) for why, names in left_out.items() if names}
    return {"files": files, **({"files_left_out": notes} if notes else {})}


def drop_aliases(details: dict[str, Any]) -> None:
    for table in details["requires"].get("tables", {}).values():
        for column in table.get("columns", {}).values():
            column.pop("aliases", None)
