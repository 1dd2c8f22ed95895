"""The tools of a session: running a strategy, staging rows for it, and reading its result."""

import json
from dataclasses import dataclass
from typing import Any

from anyio import to_thread
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.errors import BadRequestError, ConflictError
from fracta_platform.runner.messages import Progress
from fracta_platform.server.tools import MAX_REPLY_BYTES, Arguments, Tool
from fracta_platform.store.database import Store
from fracta_platform.strategies import sessions, staged_rows
from fracta_platform.strategies.planner import Planned, Planner
from fracta_platform.strategies.repository import StrategyRepository
from fracta_platform.strategies.runs import Runs
from fracta_platform.strategies.sessions import Session
from fracta_platform.strategies.slices import slice_of
from fracta_strategies.host import clip, listing


class RunArguments(Arguments):
    name: str = ""
    params: dict[str, Any] = {}
    session_id: str = Field("", description="To go on with an earlier call")
    tables: dict[str, str] = Field({}, description="Table name: path of a file in the gateway's data folders")


class SessionArguments(Arguments):
    session_id: str


class StageArguments(SessionArguments):
    table: str
    columns: list[str] = Field([], description="The names of the cells, where rows are arrays")
    data: list[Any] = Field(description="The rows: arrays or objects")
    types: list[str] = Field([], description="A DuckDB type for each of columns. The contract's own types win")
    append: bool = Field(False, description="Add to the rows staged so far, which are otherwise replaced")


class ResultArguments(SessionArguments):
    path: str = Field("", description="A dotted path inside the result, such as findings or findings.0.events")
    offset: int = Field(0, ge=0)
    limit: int | None = Field(None, ge=1)


@dataclass(frozen=True)
class Sessions:
    store: Store
    shelf: StrategyRepository
    planner: Planner
    runs: Runs
    max_result_bytes: int

    def tools(self) -> list[Tool]:
        running = (
            "Run a strategy. It fetches its rows, computes in DuckDB, and returns a small result with a receipt; "
            "receipt.partial means that rows are missing. If status is pending, staging or executing, follow `next`."
        )
        staging = "Give the rows of a table that strategy_run listed as pending."
        watching = "A session's state, and the rows and pages that each table has so far."
        slicing = "Read a part of a finished run's result, such as what result_truncated left out."
        room = max(self.max_result_bytes, MAX_REPLY_BYTES)
        return [
            Tool("strategy_run", running, RunArguments, self.run, max_bytes=room),
            Tool("strategy_stage", staging, StageArguments, self.stage),
            Tool("strategy_stage_status", watching, SessionArguments, self.status, read_only=True),
            Tool("strategy_result", slicing, ResultArguments, self.result, read_only=True, max_bytes=room),
        ]

    async def run(self, caller: Caller, given: RunArguments) -> dict[str, Any]:
        return await self.runs.run(caller, given.name, given.params, given.tables, given.session_id)

    async def stage(self, caller: Caller, given: StageArguments) -> dict[str, Any]:
        session = await self.runs.session(caller, given.session_id)
        if session.state != "pending":
            raise _not_pending()
        planned = await self.planner.planned(await self.shelf.find(session.strategy), session.tables)
        if given.table not in (wanted := planned.of_kind("agent")):
            raise BadRequestError(f"{clip(given.table, 140)!r} is not a table to stage. These are: {listing(wanted)}.")
        return await to_thread.run_sync(self._stage, session, planned, given)

    async def status(self, caller: Caller, given: SessionArguments) -> dict[str, Any]:
        session = await self.runs.session(caller, given.session_id)
        staged = await to_thread.run_sync(self._staged, session)
        tables = {name: {"rows": table.rows, "pages": table.pages} for name, table in staged.items()}
        tables |= (session.progress or Progress()).model_dump(exclude_none=True)["tables"]
        for name, table in (session.answer or {}).get("receipt", {}).get("tables", {}).items():
            tables[name] = {**tables.get(name, {}), "rows": table.get("rows")}
        if session.state == "pending":
            planned = await self.planner.planned(await self.shelf.find(session.strategy), session.tables)
            tables = {name: {"rows": 0, "pages": 0} for name in planned.of_kind("agent")} | tables
        return {"status": session.state, "strategy": session.strategy, "session_id": session.id, "tables": tables}

    async def result(self, caller: Caller, given: ResultArguments) -> dict[str, Any]:
        session = await self.runs.session(caller, given.session_id)
        if session.answer is None:
            raise ConflictError(f"This session is {session.state}, and has no result yet. Call strategy_run with it.")
        return await to_thread.run_sync(self._slice, session, given)

    def _stage(self, session: Session, planned: Planned, given: StageArguments) -> dict[str, Any]:
        name, binding = given.table, planned.plan.tables[given.table].binding
        table = planned.strategy.contract.requires.tables[name]
        if given.types and len(given.types) != len(given.columns):
            raise BadRequestError(f"There are {len(given.types)} types for {len(given.columns)} columns.")
        types = {} if table.columns else dict(zip(given.columns, given.types, strict=False))
        records = staged_rows.as_the_source_has_them(staged_rows.records_of(given.columns, given.data), table, binding)
        warnings = staged_rows.check(name, staged_rows.typed(table, types), binding, records)
        with self.store.write() as db:
            if not sessions.hold_pending(db, session, self.store.now()):
                raise _not_pending()
            now_staged = staged_rows.add_page(db, session.id, name, records, types, append=given.append)
            lacking = [each for each in planned.of_kind("agent") if each not in staged_rows.staged(db, session.id)]
        advice = f"Stage {listing(lacking)}, then call" if lacking else "When all rows are staged, call"
        counts = {"table": name, "rows": now_staged.rows, "pages": now_staged.pages}
        return (
            counts | ({"warnings": warnings} if warnings else {}) | {"next": f"{advice} strategy_run with session_id."}
        )

    def _staged(self, session: Session) -> dict[str, staged_rows.Staged]:
        with self.store.read() as db:
            return staged_rows.staged(db, session.id)

    def _slice(self, session: Session, given: ResultArguments) -> dict[str, Any]:
        with self.store.read() as db:
            text = sessions.whole_result(db, session.id)
        whole = json.loads(text) if text else session.answer or {}
        if not text and "next" in whole:
            raise ConflictError(whole["next"])
        return slice_of(whole, given.path, given.offset, given.limit, self.max_result_bytes)


def _not_pending() -> ConflictError:
    return ConflictError("This session's run has begun, and takes no more rows. For new ones, call strategy_run anew.")
