"""`fracta runs`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from fracta_platform.cli.client import control_plane, segment
from fracta_platform.cli.options import JsonFlag
from fracta_platform.cli.output import print_result, print_rows, print_text
from fracta_strategies.host import clip, counted, visible

MAX_ERROR_CHARACTERS = 200


def runs(
    strategy: Annotated[str | None, typer.Argument(help="Only this strategy's. Or `show`, before an id.")] = None,
    run_id: Annotated[str | None, typer.Argument(metavar="id", help="The run to show in full.")] = None,
    limit: Annotated[int, typer.Option(help="How many of the latest to show.")] = 50,
    as_json: JsonFlag = False,
) -> None:
    """List the latest runs, with their ids and errors. `fracta runs show ID` prints one in full."""
    if (strategy == "show") != (run_id is not None):
        raise typer.BadParameter("Use `fracta runs [STRATEGY]` or `fracta runs show ID`.")
    if run_id is not None:
        run = control_plane().get(f"/runs/{segment(run_id)}")
        print_result(run, as_json, *_report(run))
        return
    found = control_plane().get("/runs", strategy=strategy, limit=limit)
    columns = ["id", "time", "name", "caller", "outcome", "seconds", "rows", "returned_bytes", "bytes_kept_out", "note"]
    rows = found if as_json else [{**run, "id": run["session_id"]} for run in found]
    print_rows(rows, columns, as_json, empty="No run yet.")
    if found and not as_json:
        for run in found:
            if run["error"]:
                print_text(f"{run['session_id']}: {visible(clip(run['error'].splitlines()[0], MAX_ERROR_CHARACTERS))}")
        kept_out = counted(sum(run["bytes_kept_out"] for run in found), "byte")
        print_text(f"{counted(len(found), 'run')} kept {kept_out} out of the context.")


def _report(run: dict[str, Any]) -> Iterator[str]:
    facts = {
        "run": run["session_id"],
        "strategy": f"{run['name']} {run['version']}",
        "time": run["time"],
        "caller": run["caller"],
        "status": f"{run['status']}, in {run['seconds']} s",
        "counted as": run["outcome"] + (f" ({run['note']})" if run["note"] else ""),
    }
    yield from (f"{label:<11} {visible(value)}" for label, value in facts.items())
    steps = [f"{step['duration_ms']:>7,} ms  {step['status']:<5}  {visible(step['name'])}" for step in run["steps"]]
    has_result = run["status"] == "complete" and not run["expired"]
    sections = {
        "sql": run.get("sql"),
        "params": run["params"] and _json(run["params"]),
        "warnings": "\n".join(run["warnings"]),
        "error": run["error"],
        "traceback": "\n".join(step["traceback"] for step in run["steps"] if "traceback" in step),
        "printed": run["printed"].rstrip("\n"),
        "result, shortened" if run["result_truncated"] else "result": has_result and _json(run["result"]),
        "finished steps' values": run["partial_results"] and _json(run["partial_results"]),
        "steps": "\n".join(steps),
        "receipt": run["receipt"] and _json(run["receipt"]),
    }
    for title, text in sections.items():
        if text:
            yield f"\n{title}"
            yield from (f"  {line}" for line in text.split("\n"))
    if run["expired"]:
        yield "\nIts session has expired, and with it the result, the steps and the receipt."


def _json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)
