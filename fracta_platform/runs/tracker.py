"""Tracks runs until they end, and records each outcome once, whether or not a caller waits for it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import anyio
import sqlalchemy as sa

from fracta_platform.auth.roles import Caller
from fracta_platform.auth.tokens import revoke_run_tokens
from fracta_platform.errors import UnavailableError
from fracta_platform.governance.ledger import FinishedRun, Ledger
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.runner.client import RunTransport
from fracta_platform.runner.errors import interrupted
from fracta_platform.runner.results import outcome_of
from fracta_platform.runner.task_messages import DataTask, Progress, RunOutcome, Task
from fracta_platform.runs import sessions, staged_rows
from fracta_platform.runs.sessions import LEASE_SECONDS, RUNNING, Session
from fracta_platform.store.database import Store
from fracta_platform.util.periodic import repeating
from fracta_strategies import RunResult
from fracta_strategies.errors import FractaError
from fracta_strategies.host import failed, size_of

logger = logging.getLogger(__name__)

ANSWER_SECONDS = 42.0  # Clients give up at 60 s, and we promise 45.
POLL_SECONDS = 0.2  # For a run that another gateway tracks.
TOUCH_SECONDS = 1.0
CLEAN_UP_SECONDS = 600.0
STORE_RETRY_SECONDS = 60.0  # An answer is kept this long for a database that is restarting.
STOP_SECONDS = 3.0


@dataclass
class TrackedRun:
    progress: Progress = field(default_factory=Progress)
    request: asyncio.Task[bytes] | None = None
    finalizer: asyncio.Task[dict[str, Any] | None] | None = None
    """Returns the answer, or None where it has to be read from the store."""


class RunTracker:
    def __init__(self, store: Store, ledger: Ledger, transport: RunTransport, max_bytes: int) -> None:
        self._store, self._ledger, self._transport, self._max_bytes = store, ledger, transport, max_bytes
        self.runs: dict[str, TrackedRun] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with repeating(self._touch, TOUCH_SECONDS), repeating(self._clean_up, CLEAN_UP_SECONDS):
            try:
                yield
            finally:
                finalizers = [run.finalizer for run in self.runs.values() if run.finalizer]
                for session_id in self.runs:
                    self.cancel(session_id, "its gateway was stopped")
                if finalizers:
                    await asyncio.wait(finalizers, timeout=STOP_SECONDS)

    def track(self, caller: Caller, session: Session, revision: StrategyRevision, task: Task | DataTask) -> None:
        run = self.runs[session.id] = TrackedRun()

        def on_progress(progress: bytes) -> None:
            run.progress = Progress.model_validate_json(progress)

        run.request = asyncio.create_task(self._transport.ask(task, on_progress))
        run.finalizer = asyncio.create_task(self._finalize(run.request, caller, session, revision))
        run.finalizer.add_done_callback(lambda _: self.runs.pop(session.id))

    async def session(self, caller: Caller, session_id: str) -> Session:
        """The session's current state. Ends it if its gateway's lease has expired."""
        session = await self._store.run_read(sessions.get, caller, session_id)
        if session.state in RUNNING and (run := self.runs.get(session_id)):
            return replace(session, state=run.progress.state, progress=run.progress)
        if session.state in RUNNING and self._store.now() - session.touched_at > LEASE_SECONDS:
            outcome = self.failure(session, interrupted("its gateway stopped"))
            await self._store.run_write(self.end, caller, session, None, outcome)
            return await self._store.run_read(sessions.get, caller, session_id)
        return session

    async def await_answer(self, caller: Caller, session: Session, deadline: float) -> dict[str, Any]:
        while session.answer is None and (left := deadline - anyio.current_time()) > 0:
            if (run := self.runs.get(session.id)) and run.finalizer:
                await asyncio.wait([run.finalizer], timeout=left)
                if run.finalizer.done() and (answer := run.finalizer.result()):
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
        tool = "strategy_run" if session.kind == "run" else "data_query"
        advice = f"It is still running. Call {tool} with session_id to wait for its answer."
        return {**heading(session, progress.state), "tables": progress.model_dump()["tables"], "next": advice}

    def cancel(self, session_id: str, why: str) -> None:
        if (run := self.runs.get(session_id)) and run.request:
            run.request.cancel(why)

    def failure(self, session: Session, error: FractaError, version: str = "") -> RunOutcome:
        result = failed(error, result=RunResult(strategy=session.strategy, version=version), audience="tool")
        return outcome_of(result, session.id, self._max_bytes)

    def end(
        self,
        db: sa.Connection,
        caller: Caller,
        session: Session,
        revision: StrategyRevision | None,
        outcome: RunOutcome,
    ) -> bool:
        """False if the session has ended already."""
        if not sessions.finish(db, session.id, outcome.answer, outcome.full_result, self._store.now()):
            return False
        revoke_run_tokens(db, session.id)
        if outcome.repeatable and session.kind == "query":
            sessions.keep_query(db, session.id, outcome.repeatable)
        if session.state != "new":
            staged_rows.forget(db, session.id)
        if revision and session.kind != "save":
            interruption = "interrupted" if outcome.metrics["structured_error"]["retryable"] else None
            size, uncounted = size_of(outcome.answer), outcome.uncounted_reason or interruption
            uncounted = uncounted if session.kind == "run" else session.kind
            who, sql = (session.id, caller.name, session.owner), session.sql and session.sql.replace("\0", "\ufffd")
            run = FinishedRun(*who, outcome.metrics, outcome.seconds, size, uncounted, sql)
            self._ledger.record_run(db, revision, run)
        return True

    async def _finalize(
        self, request: asyncio.Task[bytes], caller: Caller, session: Session, revision: StrategyRevision
    ) -> dict[str, Any] | None:
        outcome = await self._outcome(request, session, revision)
        deadline = time.monotonic() + STORE_RETRY_SECONDS
        while time.monotonic() < deadline:
            try:
                recorded = await self._store.run_write(self.end, caller, session, revision, outcome)
                return outcome.answer if recorded else None
            except UnavailableError as error:
                logger.warning("the end of session %s is not written yet: %s", session.id, error)
                await asyncio.sleep(TOUCH_SECONDS)
        return None

    async def _outcome(self, request: asyncio.Task[bytes], session: Session, revision: StrategyRevision) -> RunOutcome:
        began = time.monotonic()
        try:
            return RunOutcome.model_validate_json(await request)
        except asyncio.CancelledError as cancelled:
            error = interrupted(str(cancelled) or "it was cancelled")
        except FractaError as failure:
            error = failure
        except Exception as bug:
            logger.exception("session %s failed", session.id)
            error = FractaError(
                f"The run hit a bug in fracta ({type(bug).__name__}). The log has the details.", code="internal_error"
            )
        return self.failure(session, error, revision.version).model_copy(update={"seconds": time.monotonic() - began})

    def _touch(self) -> None:
        if running := {session_id: run.progress for session_id, run in self.runs.copy().items()}:
            with self._store.write() as db:
                sessions.touch(db, running, self._store.now())

    def _clean_up(self) -> None:
        with self._store.write() as db:
            sessions.delete_expired(db, self._store.now())


def heading(session: Session, status: str) -> dict[str, Any]:
    return {"status": status, "strategy": session.strategy, "session_id": session.id}
