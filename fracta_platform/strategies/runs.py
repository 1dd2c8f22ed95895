"""`strategy_run`: begin a session or go on with one, and answer before a client would give up."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

import anyio
import sqlalchemy as sa
from anyio import to_thread

from fracta_platform.auth.roles import Caller
from fracta_platform.auth.tokens import mint_run_token
from fracta_platform.config.project import Project
from fracta_platform.errors import BadRequestError, UnavailableError
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.runner.errors import interrupted
from fracta_platform.runner.messages import Prepared, Progress, Task
from fracta_platform.runner.pool import MAX_WAIT_SECONDS, START_SECONDS, limits_of
from fracta_platform.store.database import Store
from fracta_platform.strategies import sessions, staged_rows
from fracta_platform.strategies.planner import Planned, Planner
from fracta_platform.strategies.repository import LoadedStrategy, StrategyRepository
from fracta_platform.strategies.resolver import UnresolvedError
from fracta_platform.strategies.sessions import LEASE_SECONDS, RUNNING, Session
from fracta_platform.strategies.staged_rows import Staged
from fracta_platform.strategies.tracker import RunTracker
from fracta_strategies.errors import FractaError, UsageError
from fracta_strategies.host import check_params, clip

T = TypeVar("T")

ANSWER_SECONDS = 42.0  # Clients give up at 60 s, and we promise 45.
POLL_SECONDS = 0.2  # For a run that another gateway follows.
MAX_NAME_CHARACTERS = 200


class Runs:
    def __init__(
        self,
        project: Project,
        store: Store,
        ledger: Ledger,
        shelf: StrategyRepository,
        planner: Planner,
        follower: RunTracker,
    ) -> None:
        self._store, self._ledger, self._shelf, self._planner, self._follower = store, ledger, shelf, planner, follower
        self._settings, gateway = project.config.strategy, project.config.gateway
        self._limits = limits_of(self._settings)
        self._gateway_url = gateway.local_url if self._settings.executor == "local" else gateway.base_url

    async def run(
        self, caller: Caller, name: str, params: dict[str, Any], tables: dict[str, str], session_id: str
    ) -> dict[str, Any]:
        deadline = anyio.current_time() + ANSWER_SECONDS
        if session_id:
            session = await self.session(caller, session_id)
            _check_same(session, name, params, tables)
        elif name:
            now, shown = datetime.fromtimestamp(self._store.now(), UTC), ascii(clip(name, MAX_NAME_CHARACTERS))[1:-1]
            session = Session(sessions.new_id(), caller.owner, name if _storable(name) else shown, params, tables, now)
        else:
            raise BadRequestError("Give the name of a strategy, or a session_id to go on with.")
        try:
            if session.state in ("new", "pending") and (answer := await self._begin(caller, session)):
                return answer
            return await self._await_answer(caller, session, deadline)
        except anyio.get_cancelled_exc_class():
            if not session_id:  # Nobody knows of the session, so nobody could ask for its answer.
                self._follower.give_up(session.id, "its caller left")
            raise

    async def session(self, caller: Caller, session_id: str) -> Session:
        """As it is now. One whose gateway has gone silent is ended here."""
        session = await to_thread.run_sync(self._read, caller, session_id)
        if session.state in RUNNING and (run := self._follower.runs.get(session_id)):
            return replace(session, state=run.progress.state, progress=run.progress)
        if session.state in RUNNING and self._store.now() - session.touched_at > LEASE_SECONDS:
            ending = self._follower.failure(session, interrupted("its gateway stopped"))
            await self._write(lambda db: self._follower.end(db, caller, session, None, ending))
            return await to_thread.run_sync(self._read, caller, session_id)
        return session

    async def _begin(self, caller: Caller, session: Session) -> dict[str, Any] | None:
        """The answer, unless the run is under way. Once the store is written, it is followed come what may."""
        strategy = None
        try:
            if session.tables and not self._settings.data_dirs:
                raise UsageError("`tables` reads files in strategy.data_dirs, and fracta.yaml names none.")
            strategy = await self._shelf.find(session.strategy)
            params, _ = check_params(strategy.contract, session.params, session.now)
            planned = await self._planner.planned(strategy, session.tables)
            if planned.unresolved:
                by_file = " Or give a file in `tables`." if self._settings.data_dirs else ""
                raise UnresolvedError(f"{planned.fault()} An operator can add a source or a binding.{by_file}")
            with anyio.CancelScope(shield=True):
                outcome = await self._write(lambda db: self._enter(db, caller, session, planned, params))
        except FractaError as error:
            return await self._refuse(caller, session, strategy, error)
        if not isinstance(outcome, Task):
            return outcome
        self._follower.follow(caller, session, _edition(planned), outcome)
        return None

    def _enter(
        self, db: sa.Connection, caller: Caller, session: Session, planned: Planned, params: Mapping[str, Any]
    ) -> Task | dict[str, Any] | None:
        """A task to start, or the tables still wanted. None if another call has started the run."""
        now, is_new = self._store.now(), session.state == "new"
        if not is_new and not sessions.hold_pending(db, session, now):
            return None
        warnings = self._ledger.admit(db, planned.strategy)
        staged = {} if is_new else staged_rows.staged(db, session.id)
        wanted = [planned.request_for(name, params) for name in planned.of_kind("agent") if name not in staged]
        if any(is_new or not request.get("optional") for request in wanted):
            sessions.enter(db, session, "pending", now)
            advice = "Fetch each table's rows, pass them to strategy_stage, then call strategy_run with session_id."
            return {**_heading(session, "pending"), "pending": wanted, "next": advice}
        sessions.enter(db, session, "staging", now)
        expires_at = now + MAX_WAIT_SECONDS + START_SECONDS + self._limits.timeout
        return Task(
            caller=session.owner,
            session_id=session.id,
            prepared=_with_types(self._planner.prepared(planned, warnings), staged),
            params=session.params,
            now=session.now,
            limits=self._limits,
            gateway_url=self._gateway_url,
            token=mint_run_token(db, replace(caller, owner=session.owner), session.id, expires_at),
            gateway_access=self._settings.gateway_access,
            data_dirs=self._settings.data_dirs,
            staged_pages={name: table.pages for name, table in staged.items()},
        )

    async def _refuse(
        self, caller: Caller, session: Session, strategy: LoadedStrategy | None, error: FractaError
    ) -> dict[str, Any]:
        """A pending session stays so, and keeps its rows for when the fault is mended."""
        if isinstance(error, UnavailableError):
            error.category = "transient"
        ending = self._follower.failure(session, error, strategy.version if strategy else "")

        def record(db: sa.Connection) -> None:
            sessions.enter(db, session, "staging", self._store.now())
            self._follower.end(db, caller, session, strategy, ending)

        if session.state == "new":
            try:
                await self._write(record)
            except UnavailableError:
                del ending.answer["session_id"]
        return ending.answer

    async def _await_answer(self, caller: Caller, session: Session, deadline: float) -> dict[str, Any]:
        while session.answer is None and (left := deadline - anyio.current_time()) > 0:
            if (run := self._follower.runs.get(session.id)) and run.ending:
                await asyncio.wait([run.ending], timeout=left)
                if run.ending.done() and (answer := run.ending.result()):
                    return answer
            else:
                await anyio.sleep(min(POLL_SECONDS, left))
            try:
                session = await self.session(caller, session.id)
            except UnavailableError:
                continue
        if session.answer is not None:
            return session.answer
        progress = session.progress or Progress()
        advice = "It is still running. Call strategy_run with session_id to wait for its answer."
        return {**_heading(session, progress.state), "tables": progress.model_dump()["tables"], "next": advice}

    def _read(self, caller: Caller, session_id: str) -> Session:
        with self._store.read() as db:
            return sessions.get(db, caller, session_id)

    async def _write(self, work: Callable[[sa.Connection], T]) -> T:
        def in_transaction() -> T:
            with self._store.write() as db:
                return work(db)

        return await to_thread.run_sync(in_transaction)


def _storable(name: str) -> bool:
    return name.isprintable() and len(name) <= MAX_NAME_CHARACTERS


def _check_same(session: Session, name: str, params: dict[str, Any], tables: dict[str, str]) -> None:
    """An answer to the earlier question must not pass for one to another."""
    asked = {"name": (name, session.strategy), "params": (params, session.params), "tables": (tables, session.tables)}
    if differing := [key for key, (given, first) in asked.items() if given and given != first]:
        raise BadRequestError(
            f"This session began with other {' and '.join(differing)}. "
            "Give session_id alone to go on with it, or leave session_id out for a new run."
        )


def _heading(session: Session, status: str) -> dict[str, Any]:
    return {"status": status, "strategy": session.strategy, "session_id": session.id}


def _edition(planned: Planned) -> StrategyRevision:
    """A run on given files says nothing about the binding that it did not use."""
    strategy = planned.strategy
    return StrategyRevision(strategy.name, strategy.version, strategy.code_sha256, planned.plan.binding_sha256)


def _with_types(prepared: Prepared, staged: Mapping[str, Staged]) -> Prepared:
    if any(table.types for table in staged.values()):
        contract = prepared.bundle.contract = prepared.bundle.contract.model_copy(deep=True)
        for name in staged.keys() & contract.requires.tables.keys():
            contract.requires.tables[name] = staged_rows.typed(contract.requires.tables[name], staged[name].types)
    return prepared
