"""A caller's write to the graph, and undoing it. Nothing is deleted or overwritten without a restore point."""

import json
import os
import re
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from fracta_platform.errors import BadRequestError, NotFoundError, UnavailableError
from fracta_platform.knowledge.exporter import document_lines
from fracta_platform.knowledge.history import LOSSES, GraphHistory, RestorePoint
from fracta_platform.util.disks import full_disk
from fracta_strategies.errors import FractaError, Hint
from fracta_strategies.host import Graph, GraphQueryError, GraphResultError

_ADDITIONS = ("nodes_created", "relationships_created", "properties_set", "labels_added", "indices_created")
_RISKY_WORDS = re.compile("set|delete|remove|drop|call", re.IGNORECASE)
_RISKY_STEPS = {"Update", "Delete", "Merge", "Drop Index", "ProcedureCall"}  # a plan hides ON MATCH SET inside Merge


@dataclass(frozen=True)
class WriteResult:
    result: Any
    """FalkorDB's `QueryResult`."""
    changes: dict[str, int]
    restore_point: int | None


class UndoResult(BaseModel):
    restored: RestorePoint
    export: str = Field(description="The file, on the control plane's machine, that holds the graph as it was")
    redo: int = Field(description="The restore point that holds the same")


def guarded_write(
    graph: Graph, history: GraphHistory, caller: str, cypher: str, params: Mapping[str, Any], timeout: int | None = None
) -> WriteResult:
    """Run a query that may write. If no restore point can be made for one that needs it, it is not run."""
    graph.refuse_load_csv(cypher, params)
    steps = _steps_if_risky(graph, cypher, params)
    with history.locked():
        point = _restore_point(history, caller, cypher, params) if steps else None
        changes: dict[str, int] | None = None
        try:
            result = graph.query(cypher, params, timeout)
            changes = {name: int(count) for name in (*_ADDITIONS, *LOSSES) if (count := getattr(result, name))}
        except GraphQueryError as error:
            if not isinstance(error, GraphResultError):
                # FalkorDB rolls a refused query back. But after both a delete and a create, nodes can come back
                # under each other's ids, and so with each other's edges.
                if point and "Delete" in steps and not steps.isdisjoint({"Create", "Merge"}):
                    _roll_back(history, point, error)
                changes = {}
            raise
        finally:
            needed = changes is None or any(name in changes for name in LOSSES)
            if point:
                _keep_or_drop(history, point.model_copy(update={"changes": changes}), needed)
    return WriteResult(result, changes, point.id if point and needed else None)


def _steps_if_risky(graph: Graph, cypher: str, params: Mapping[str, Any]) -> set[str]:
    """The steps of a query that may lose data, and none for any other.

    Such a query has both one of the words and one of the steps. Either alone has many false alarms.
    """
    if "``" in cypher and "index" in cypher.lower() and "Create Index" in graph.operations(cypher, params):
        # FalkorDB would crash.
        raise BadRequestError("An index needs a label and a key that are not empty.", code="invalid_index")
    steps = set(graph.operations(cypher, params)) if _RISKY_WORDS.search(cypher) else set()
    return steps if steps & _RISKY_STEPS else set()


def _roll_back(history: GraphHistory, point: RestorePoint, refusal: GraphQueryError) -> None:
    try:
        history.restore(point)
    except FractaError as error:
        message = f"{refusal}\nIt may have changed the graph, which could not be restored: {error}"
        command = f"Run `fracta graph undo {point.id} --yes`."
        hint = Hint(cli=command, python=command, tool=f"Ask an operator to go back to restore point {point.id}.")
        raise UnavailableError(message, code="graph_rollback_failed", hint=hint) from None


def _restore_point(history: GraphHistory, caller: str, cypher: str, params: Mapping[str, Any]) -> RestorePoint:
    used = {name: value for name, value in params.items() if name in cypher}
    try:
        return history.add(caller, cypher, json.dumps(used, default=str) if used else "")
    except FractaError as error:
        raise UnavailableError(
            f"the query was not run, because no restore point could be made: {error}", code="restore_point_failed"
        ) from None


def _keep_or_drop(history: GraphHistory, point: RestorePoint, needed: bool) -> None:
    """A failure here must not hide the write's own outcome. The point then stays, with its effect unknown."""
    with suppress(FractaError):
        if needed:
            history.save(point)
            history.prune()
        else:
            history.remove(point)


def undo_write(graph: Graph, caller: str, point_id: int | None, exports: Path) -> UndoResult:
    """Go back to a restore point: by default, that of the last write not yet undone."""
    history = GraphHistory(graph)
    with history.locked():
        points = history.points()
        target = _choose_point(points, point_id)
        export = _export(graph, exports / f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-undo-{target.id}.json")
        command = f"fracta graph undo {target.id}"
        redo = history.replace_graph(history.graph_name(target.id), caller, command, made_by_undo=True)
        for later in points:
            if later.id > target.id and not later.made_by_undo:
                history.save(later.model_copy(update={"undone": True}))
        history.prune()
    return UndoResult(restored=target, export=str(export), redo=redo.id)


def _choose_point(points: list[RestorePoint], point_id: int | None) -> RestorePoint:
    for point in points:
        if point.id == point_id or (point_id is None and not point.undone and not point.made_by_undo):
            return point
    missing = "write to undo" if point_id is None else f"restore point {point_id}"
    raise NotFoundError(f"there is no {missing}.", code="unknown_restore_point", hint="See `fracta graph history`.")


def _export(graph: Graph, path: Path) -> Path:
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", encoding="ascii", dir=path.parent, prefix=".") as draft:
            draft.writelines(document_lines(graph))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    except OSError as error:
        why = full_disk(path) or f"{error.strerror}."
        raise UnavailableError(
            f"nothing was undone, because {path} cannot be written: {why}", code="export_failed"
        ) from None
    return path
