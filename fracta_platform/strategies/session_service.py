"""Staging rows for a session, and reading its state and its result."""

import json
from dataclasses import dataclass
from typing import Any, cast

from anyio import to_thread
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.runner.messages import Bundle
from fracta_platform.runner.task_messages import Progress
from fracta_platform.runs import sessions, staged_rows
from fracta_platform.runs.sessions import Session
from fracta_platform.runs.tracker import RunTracker
from fracta_platform.server.tools import Arguments
from fracta_platform.store.database import Store
from fracta_platform.strategies.planner import Planner, StrategyPlan
from fracta_platform.strategies.repository import StrategyRepository
from fracta_platform.strategies.slices import slice_of
from fracta_strategies.host import clip, listing


class SessionArguments(Arguments):
    session_id: str


class StageArguments(SessionArguments):
    table: str
    columns: list[str] = []
    data: list[Any]
    types: list[str] = []
    append: bool = Field(False, description="Else it replaces")


class ResultArguments(SessionArguments):
    path: str = ""
    offset: int = Field(0, ge=0)
    limit: int | None = Field(None, ge=1)


@dataclass(frozen=True)
class SessionService:
    store: Store
    repository: StrategyRepository
    planner: Planner
    tracker: RunTracker
    max_result_bytes: int

    async def stage(self, caller: Caller, args: StageArguments) -> dict[str, Any]:
        session = await self.tracker.session(caller, args.session_id)
        if session.state != "pending":
            raise _not_pending()
        planned = await self.planner.plan(await self.repository.find(session.strategy), passed=session.tables)
        if args.table not in (wanted := planned.of_kind("agent")):
            raise BadRequestError(
                f"{clip(args.table, 140)!r} is not a table to stage.",
                code="unknown_table",
                hint=f"These are: {listing(wanted)}.",
            )
        return await to_thread.run_sync(self._stage, session, planned, args)

    async def status(self, caller: Caller, args: SessionArguments) -> dict[str, Any]:
        session = await self.tracker.session(caller, args.session_id)
        staged = await self.store.run_read(staged_rows.staged, session.id)
        tables = {name: {"rows": table.rows, "pages": table.pages} for name, table in staged.items()}
        tables |= (session.progress or Progress()).model_dump(exclude_none=True)["tables"]
        for name, table in (session.answer or {}).get("receipt", {}).get("tables", {}).items():
            tables[name] = {**tables.get(name, {}), "rows": table.get("rows")}
        if session.state == "pending":
            planned = await self.planner.plan(await self.repository.find(session.strategy), passed=session.tables)
            tables = {name: {"rows": 0, "pages": 0} for name in planned.of_kind("agent")} | tables
        return {"status": session.state, "strategy": session.strategy, "session_id": session.id, "tables": tables}

    async def result(self, caller: Caller, args: ResultArguments) -> dict[str, Any]:
        session = await self.tracker.session(caller, args.session_id)
        if session.answer is None:
            raise ConflictError(
                f"This session is {session.state}, and has no result yet.",
                code="no_result_yet",
                hint="Call strategy_run with it.",
            )
        return await to_thread.run_sync(self._slice, session, args)

    def _stage(self, session: Session, planned: StrategyPlan, args: StageArguments) -> dict[str, Any]:
        name, binding = args.table, planned.plan.tables[args.table].binding
        table = planned.strategy.contract.requires.tables[name]
        if args.types and len(args.types) != len(args.columns):
            raise BadRequestError(f"There are {len(args.types)} types for {len(args.columns)} columns.")
        types = {} if table.columns else dict(zip(args.columns, args.types, strict=False))
        records = staged_rows.with_source_fields(staged_rows.records_of(args.columns, args.data), table, binding)
        log_types = cast(Bundle, planned.strategy.entry).log_type_files
        warnings = staged_rows.check(name, staged_rows.typed(table, types), binding, records, log_types)
        with self.store.write() as db:
            if not sessions.lock_pending(db, session, self.store.now()):
                raise _not_pending()
            now_staged = staged_rows.add_page(db, session.id, name, records, types, append=args.append)
            missing = [each for each in planned.of_kind("agent") if each not in staged_rows.staged(db, session.id)]
        advice = f"Stage {listing(missing)}, then call" if missing else "When all rows are staged, call"
        counts = {"table": name, "rows": now_staged.rows, "pages": now_staged.pages}
        notes = {"warnings": warnings} if warnings else {}
        return counts | notes | {"next": f"{advice} strategy_run with session_id."}

    def _slice(self, session: Session, args: ResultArguments) -> dict[str, Any]:
        with self.store.read() as db:
            text = sessions.full_result(db, session.id)
        full = json.loads(text) if text else session.answer or {}
        if not text and "next" in full:
            raise ConflictError(full["next"], code="result_not_kept")
        return slice_of(full, args.path, args.offset, args.limit, self.max_result_bytes)


def _not_pending() -> ConflictError:
    return ConflictError(
        "This session's run has begun, and takes no more rows.",
        code="session_not_pending",
        hint="For new ones, call strategy_run again.",
    )
