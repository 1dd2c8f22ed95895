"""Following runs to their end, which is written once, whoever is or is not waiting for it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa
from anyio import to_thread

from fracta_platform.auth.roles import Caller
from fracta_platform.auth.tokens import revoke_run_tokens
from fracta_platform.errors import UnavailableError
from fracta_platform.governance.ledger import FinishedRun, Ledger
from fracta_platform.governance.revision import Identified, StrategyRevision
from fracta_platform.runner.client import RunTransport
from fracta_platform.runner.errors import interrupted
from fracta_platform.runner.messages import Progress, RunOutcome, Task
from fracta_platform.runner.results import outcome_of
from fracta_platform.store.database import Store
from fracta_platform.strategies import sessions, staged_rows
from fracta_platform.strategies.sessions import Session
from fracta_platform.util.periodic import repeating
from fracta_strategies import RunResult
from fracta_strategies.errors import FractaError
from fracta_strategies.host import failed, size_of

logger = logging.getLogger(__name__)

TOUCH_SECONDS = 1.0
TIDY_SECONDS = 600.0
STORE_PATIENCE_SECONDS = 60.0  # An answer is kept this long for a database that is restarting.
STOP_SECONDS = 3.0


@dataclass
class TrackedRun:
    progress: Progress = field(default_factory=Progress)
    asking: "asyncio.Task[bytes] | None" = None
    ending: "asyncio.Task[dict[str, Any] | None] | None" = None
    """Gives the answer, or None where it has to be read from the store."""


class RunTracker:
    def __init__(self, store: Store, ledger: Ledger, carrier: RunTransport, max_bytes: int) -> None:
        self._store, self._ledger, self._carrier, self._max_bytes = store, ledger, carrier, max_bytes
        self.runs: dict[str, TrackedRun] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with repeating(self._touch, TOUCH_SECONDS), repeating(self._tidy, TIDY_SECONDS):
            try:
                yield
            finally:
                endings = [run.ending for run in self.runs.values() if run.ending]
                for session_id in self.runs:
                    self.give_up(session_id, "its gateway was stopped")
                if endings:
                    await asyncio.wait(endings, timeout=STOP_SECONDS)

    def follow(self, caller: Caller, session: Session, edition: StrategyRevision, task: Task) -> None:
        run = self.runs[session.id] = TrackedRun()

        def hear(progress: bytes) -> None:
            run.progress = Progress.model_validate_json(progress)

        run.asking = asyncio.create_task(self._carrier.ask(task, hear))
        run.ending = asyncio.create_task(self._see_out(run.asking, caller, session, edition))
        run.ending.add_done_callback(lambda _: self.runs.pop(session.id))

    def give_up(self, session_id: str, why: str) -> None:
        if (run := self.runs.get(session_id)) and run.asking:
            run.asking.cancel(why)

    def failure(self, session: Session, error: FractaError, version: str = "") -> RunOutcome:
        result = failed(error, result=RunResult(strategy=session.strategy, version=version), audience="tool")
        return outcome_of(result, session.id, self._max_bytes)

    def end(
        self, db: sa.Connection, caller: Caller, session: Session, edition: Identified | None, ending: RunOutcome
    ) -> bool:
        """False if the session has ended already."""
        if not sessions.finish(db, session.id, ending.answer, ending.full_result, self._store.now()):
            return False
        revoke_run_tokens(db, session.id)
        if session.state != "new":
            staged_rows.forget(db, session.id)
        if edition:
            broken_off = "interrupted" if ending.metrics["structured_error"]["retryable"] else None
            size, excuse = size_of(ending.answer), ending.uncounted_reason or broken_off
            run = FinishedRun(session.id, caller.name, session.owner, ending.metrics, ending.seconds, size, excuse)
            self._ledger.record_run(db, edition, run)
        return True

    async def _see_out(
        self, asking: "asyncio.Task[bytes]", caller: Caller, session: Session, edition: StrategyRevision
    ) -> dict[str, Any] | None:
        ending = await self._ending(asking, session, edition)

        def write() -> bool:
            with self._store.write() as db:
                return self.end(db, caller, session, edition, ending)

        deadline = time.monotonic() + STORE_PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                return ending.answer if await to_thread.run_sync(write) else None
            except UnavailableError as error:
                logger.warning("the end of session %s is not written yet: %s", session.id, error)
                await asyncio.sleep(TOUCH_SECONDS)
        return None

    async def _ending(self, asking: "asyncio.Task[bytes]", session: Session, edition: StrategyRevision) -> RunOutcome:
        began = time.monotonic()
        try:
            return RunOutcome.model_validate_json(await asking)
        except asyncio.CancelledError as cancelled:
            error = interrupted(str(cancelled) or "it was cancelled")
        except FractaError as fault:
            error = fault
        except Exception as fault:
            logger.exception("session %s failed", session.id)
            error = FractaError(f"The run met a fault in fracta ({type(fault).__name__}). The log has the details.")
        return self.failure(session, error, edition.version).model_copy(update={"seconds": time.monotonic() - began})

    def _touch(self) -> None:
        if running := {session_id: run.progress for session_id, run in self.runs.copy().items()}:
            with self._store.write() as db:
                sessions.touch(db, running, self._store.now())

    def _tidy(self) -> None:
        with self._store.write() as db:
            sessions.forget_old(db, self._store.now())
