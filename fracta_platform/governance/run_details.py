"""One run in full, for `fracta runs show` and any other page about a run."""

import json
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import NotFoundError
from fracta_platform.governance.history import run_summary
from fracta_platform.store.governance import runs
from fracta_platform.store.sessions import session_results, sessions
from fracta_strategies.host import clip


class RunContents(BaseModel):
    """The history is kept for good, but these come from the run's session, which expires."""

    expired: bool = Field(description="Whether the session is gone, and with it the members below")
    params: dict[str, Any] = Field({}, description="As the caller gave them")
    result: Any = None
    result_truncated: bool = Field(False, description="The result was too large to keep in full")
    steps: list[dict[str, Any]] = Field([], description="Each with name, status and duration_ms")
    receipt: dict[str, Any] = {}
    warnings: list[str] = []
    printed: str = ""
    partial_results: dict[str, Any] = {}


def run_details(db: sa.Connection, caller: Caller, session_id: str) -> dict[str, Any]:
    """Its history entry and its `RunContents`. Only its caller and operators can tell that it exists."""
    is_id = session_id.isascii() and session_id.isprintable()
    row = db.execute(runs.select().where(runs.c.session_id == session_id)).first() if is_id else None
    if row is None or not caller.owns(row.owner):
        message = f"You have no finished run {clip(session_id, 40)!r}."
        raise NotFoundError(message, code="unknown_run", hint="`fracta runs` lists their ids.")
    query = sa.select(sessions.c.request, sessions.c.answer, session_results.c.content)
    query = query.outerjoin_from(sessions, session_results).where(sessions.c.id == session_id)
    session = db.execute(query).first()
    if session is None or session.answer is None:
        return run_summary(row) | RunContents(expired=True).model_dump()
    answer = json.loads(session.content or session.answer)
    contents = RunContents(
        **{name: answer[name] for name in answer.keys() & RunContents.model_fields},
        expired=False,
        params=json.loads(session.request).get("params", {}),
        steps=answer.get("trace", {}).get("steps", []),
    )
    return run_summary(row, answer.get("error")) | contents.model_dump()
