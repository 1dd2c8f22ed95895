"""`fracta graph`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from fracta_platform.cli.client import control_plane
from fracta_platform.cli.options import JsonFlag
from fracta_platform.cli.output import print_json, print_result, print_rows, print_text
from fracta_platform.errors import BadRequestError
from fracta_platform.util.files import write_private
from fracta_strategies.host import clip, counted, print_table

commands = typer.Typer(help="Read, export and import the knowledge graph, and undo writes to it.", no_args_is_help=True)


@commands.command()
def query(
    cypher: Annotated[str, typer.Argument(help="A query that only reads.")],
    params: Annotated[str, typer.Option(help="A JSON object with the values of the query's $names.")] = "{}",
    as_json: JsonFlag = False,
) -> None:
    """Print the rows of a Cypher query.

    Example: fracta graph query 'MATCH (s:DomainSource) RETURN s.name'
    """
    answer = control_plane().post("/graph/query", {"cypher": cypher, "params": _parsed(params, "--params")})
    rows = answer["rows"]
    if as_json:
        print_json(rows)
    elif rows:
        print_table(list(rows[0]), [list(row.values()) for row in rows])
    else:
        print_text("No rows.")


@commands.command()
def export(file: Annotated[Path | None, typer.Argument(help="By default, standard output.")] = None) -> None:
    """Write every node, edge and index as one JSON document."""
    document = control_plane().get("/graph/export")
    if file is None:
        print_json(document)
        return
    try:
        write_private(file, json.dumps(document) + "\n")
    except OSError as error:
        raise BadRequestError(f"cannot write {file}: {error.strerror}.") from None
    print_text(f"Wrote {_counts(len(document['nodes']), len(document['edges']))} to {file}.")


@commands.command("import")
def load(
    file: Annotated[Path, typer.Argument(help="What `fracta graph export` wrote, or - for standard input.")],
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite what the graph holds.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Fill the graph from an export: all of it, or nothing."""
    try:
        content = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
    except OSError as error:
        raise BadRequestError(f"cannot read {file}: {error.strerror}.") from None
    counts = control_plane().post(f"/graph/import?replace={replace}", _parsed(content, str(file)))
    print_result(counts, as_json, f"Imported {_counts(counts['nodes'], counts['edges'])}.")


@commands.command()
def history(as_json: JsonFlag = False) -> None:
    """List restore points, newest first. Each is the graph as it was before a write that deleted or overwrote."""
    points = control_plane().get("/graph/history")
    rows = [{**each, "time": each["at"], "effect": _effect(each), "query": clip(each["query"], 200)} for each in points]
    print_rows(points if as_json else rows, ["id", "time", "caller", "effect", "query"], as_json, "No restore points.")


@commands.command()
def undo(
    point: Annotated[
        int | None, typer.Argument(metavar="[ID]", help="From `fracta graph history`. By default, the last write.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", help="Go ahead, and discard every later write.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Put the graph back as it was before a write. The graph as it is now is exported first.

    Example: fracta graph undo 7 --yes
    """
    if not yes:
        raise BadRequestError(
            "undo also discards every later write, once it has exported them. "
            "See `fracta graph history`, then pass --yes."
        )
    undone = control_plane().post("/graph/undo", {"id": point})
    restored = undone["restored"]
    print_result(
        undone,
        as_json,
        f"The graph is as it was at {restored['at']}, before this, by {restored['caller']}:",
        f"  {clip(restored['query'], 200)}",
        f"What it held until now is in {undone['export']}, and is restore point {undone['redo']}.",
    )


def _effect(point: dict[str, Any]) -> str:
    changes = point["changes"]
    counts = [f"{name.replace('_', ' ')}: {count:,}" for name, count in (changes or {}).items()]
    effect = "unknown" if changes is None else ", ".join(counts) or "replaced the graph"
    return f"{effect} (undone)" if point["undone"] else effect


def _parsed(text: str | bytes, what: str) -> Any:
    try:
        value = json.loads(text)
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # what HTTP could not carry
    except (ValueError, RecursionError) as error:
        raise BadRequestError(f"{what} is not valid JSON: {error}.") from None
    return value


def _counts(nodes: int, edges: int) -> str:
    return f"{counted(nodes, 'node')} and {counted(edges, 'edge')}"
