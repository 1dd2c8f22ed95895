"""`strategy_run`: start or continue a session, and answer before a client would give up."""

import secrets
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import anyio
import sqlalchemy as sa
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.datasets.references import ReferenceResolver, TableReference
from fracta_platform.errors import BadRequestError, UnavailableError
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.runner.task_messages import Prepared, Task
from fracta_platform.runs import sessions, staged_rows
from fracta_platform.runs.sessions import Session
from fracta_platform.runs.staged_rows import Staged
from fracta_platform.runs.tasks import TaskStarter
from fracta_platform.runs.tracker import ANSWER_SECONDS, RunTracker, heading
from fracta_platform.server.tools import Arguments
from fracta_platform.store.database import Store
from fracta_platform.strategies.grants import grants_of
from fracta_platform.strategies.planner import Planner, StrategyPlan
from fracta_platform.strategies.repository import LoadedStrategy, StrategyRepository
from fracta_platform.strategies.resolver import UnresolvedError
from fracta_strategies.errors import FractaError
from fracta_strategies.host import check_params, clip

MAX_NAME_CHARACTERS = 200


class RunArguments(Arguments):
    name: str = ""
    params: dict[str, Any] = {}
    session_id: str = Field("", description="To go on with an earlier call")
    tables: dict[str, TableReference] = Field({}, description="By name, each as in data_load")


class RunService:
    def __init__(
        self,
        store: Store,
        ledger: Ledger,
        repository: StrategyRepository,
        planner: Planner,
        tracker: RunTracker,
        starter: TaskStarter,
        references: ReferenceResolver,
    ) -> None:
        self._store, self._ledger, self._tracker, self._starter = store, ledger, tracker, starter
        self._repository, self._planner, self._references = repository, planner, references
        self._project, self._settings = starter.project, starter.project.config.strategy

    async def run(self, caller: Caller, args: RunArguments) -> dict[str, Any]:
        name, params, tables, session_id = args.name, args.params, args.tables, args.session_id
        deadline = anyio.current_time() + ANSWER_SECONDS
        if session_id:
            session = await self._tracker.session(caller, session_id)
            _check_same(session, name, params, tables)
        elif name:
            now, shown = datetime.fromtimestamp(self._store.now(), UTC), ascii(clip(name, MAX_NAME_CHARACTERS))[1:-1]
            storable = name.isprintable() and len(name) <= MAX_NAME_CHARACTERS
            session = Session(secrets.token_hex(10), caller.owner, name if storable else shown, params, tables, now)
        else:
            raise BadRequestError("Give the name of a strategy, or a session_id to go on with.")
        try:
            if session.state in ("new", "pending") and (answer := await self._start(caller, session)):
                return answer
            return await self._tracker.await_answer(caller, session, deadline)
        except anyio.get_cancelled_exc_class():
            if not session_id:  # Nobody knows of the session, so nobody could ask for its answer.
                self._tracker.cancel(session.id, "its caller left")
            raise

    async def _start(self, caller: Caller, session: Session) -> dict[str, Any] | None:
        """Returns the answer, or None if the run is under way. Once the store is written, the run is always tracked."""
        strategy = None
        try:
            inputs = await self._references.resolve(caller, session.tables)
            strategy = await self._repository.find(session.strategy)
            params, _ = check_params(strategy.contract, session.params, session.now)
            planned = await self._planner.plan(strategy, inputs)
            if planned.unresolved:
                hint = "Give it in `tables`, or an operator can add a source or a binding."
                raise UnresolvedError(planned.why_unresolved(), hint=hint)
            with anyio.CancelScope(shield=True):
                admitted = await self._store.run_write(self._admit, caller, session, planned, params)
        except FractaError as error:
            return await self._refuse(caller, session, strategy, error)
        if not isinstance(admitted, Task):
            return admitted
        # A run on given files says nothing about the binding that it did not use.
        hashes = (strategy.code_sha256, planned.plan.binding_sha256, strategy.log_types_hash)
        revision = StrategyRevision(strategy.name, strategy.version, *hashes)
        self._tracker.track(caller, session, revision, admitted)
        return None

    def _admit(
        self, db: sa.Connection, caller: Caller, session: Session, planned: StrategyPlan, params: Mapping[str, Any]
    ) -> Task | dict[str, Any] | None:
        """A task to start, or the tables still wanted. None if another call has started the run."""
        now, is_new = self._store.now(), session.state == "new"
        if not is_new and not sessions.lock_pending(db, session, now):
            return None
        warnings = self._ledger.admit(db, planned.strategy)
        staged = {} if is_new else staged_rows.staged(db, session.id)
        wanted = [planned.request_for(name, params) for name in planned.of_kind("agent") if name not in staged]
        if any(is_new or not request.get("optional") for request in wanted):
            sessions.set_state(db, session, "pending", now)
            advice = "Fetch each table's rows, pass them to strategy_stage, then call strategy_run with session_id."
            return {**heading(session, "pending"), "pending": wanted, "next": advice}
        grants = grants_of(db, self._project, planned.strategy)
        return Task(
            **self._starter.begin(db, caller, session, now),
            inputs=planned.inputs,
            prepared=_with_types(self._planner.prepare(planned, warnings, grants), staged),
            gateway_access=self._settings.gateway_access,
            staged_pages={name: table.pages for name, table in staged.items()},
        )

    async def _refuse(
        self, caller: Caller, session: Session, strategy: LoadedStrategy | None, error: FractaError
    ) -> dict[str, Any]:
        """A pending session stays so, and keeps its rows for when the error is fixed."""
        if isinstance(error, UnavailableError):
            error.category = "transient"
        outcome = self._tracker.failure(session, error, strategy.version if strategy else "")

        def record(db: sa.Connection) -> None:
            sessions.set_state(db, session, "staging", self._store.now())
            self._tracker.end(db, caller, session, strategy, outcome)

        if session.state == "new":
            try:
                await self._store.run_write(record)
            except UnavailableError:
                del outcome.answer["session_id"]
        return outcome.answer


def _check_same(session: Session, name: str, params: dict[str, Any], tables: dict[str, Any]) -> None:
    """An answer to the earlier question must not be mistaken for the answer to a new one."""
    asked = {"name": (name, session.strategy), "params": (params, session.params), "tables": (tables, session.tables)}
    if differing := [key for key, (given, first) in asked.items() if given and given != first]:
        raise BadRequestError(
            f"This session began with other {' and '.join(differing)}.",
            code="session_mismatch",
            hint="Give session_id alone to continue it, or leave session_id out for a new run.",
        )


def _with_types(prepared: Prepared, staged: Mapping[str, Staged]) -> Prepared:
    if any(table.types for table in staged.values()):
        contract = prepared.bundle.contract = prepared.bundle.contract.model_copy(deep=True)
        for name in staged.keys() & contract.requires.tables.keys():
            contract.requires.tables[name] = staged_rows.typed(contract.requires.tables[name], staged[name].types)
    return prepared
