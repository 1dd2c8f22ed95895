"""Loading and querying. Each is a session like a strategy's run, and all its work is done in the runner."""

import secrets
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import anyio
import sqlalchemy as sa
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.datasets.references import ReferenceResolver, TableReference
from fracta_platform.errors import BadRequestError
from fracta_platform.governance.revision import StrategyRevision
from fracta_platform.runner.client import RunnerClient
from fracta_platform.runner.messages import ProjectLogTypes
from fracta_platform.runner.requests import GetLogTypes
from fracta_platform.runner.task_messages import DataTask, TableInput
from fracta_platform.runs.sessions import Session, SessionKind
from fracta_platform.runs.tasks import TaskStarter
from fracta_platform.runs.tracker import ANSWER_SECONDS, RunTracker
from fracta_platform.server.tools import Arguments
from fracta_platform.store.database import Store
from fracta_strategies import Contract

CAPTURE_SECONDS = 15.0  # The backend has already had part of the client's patience.
MAX_SQL_CHARACTERS = 100_000
LOADED_TABLE = "data"


class LoadArguments(Arguments):
    table: TableReference = Field(
        description="A dataset's handle, a path or source from data_list, or {tool, arguments}, which may add a "
        "binding's keys. {path} may add field_map, on_invalid, log_type, year; any may add events: KIND"
    )


class QueryArguments(Arguments):
    sql: str = Field("", description="One DuckDB SELECT, with $name for params")
    tables: dict[str, TableReference] = Field({}, description="By name, each as in data_load")
    params: dict[str, Any] = {}
    session_id: str = Field("", description="Alone, to wait for an earlier call")


@dataclass(frozen=True)
class QueryService:
    store: Store
    references: ReferenceResolver
    starter: TaskStarter
    tracker: RunTracker
    runner: RunnerClient
    contracts: Callable[[], Awaitable[list[Contract]]]
    """Of the strategies that a profile may name."""

    async def load(self, caller: Caller, args: LoadArguments) -> dict[str, Any]:
        tables = {LOADED_TABLE: args.table}
        inputs = await self.references.resolve(caller, tables)
        session = self.new_session(caller, "load", tables)
        return await self.run(caller, session, inputs, "load", strategies=await self.contracts())

    async def query(self, caller: Caller, args: QueryArguments) -> dict[str, Any]:
        if args.session_id:
            return await self._continue(caller, args)
        if not args.sql.strip() or len(args.sql) > MAX_SQL_CHARACTERS or not _is_unicode(args.sql):
            raise BadRequestError(f"Give sql: valid Unicode, and at most {MAX_SQL_CHARACTERS:,} characters.")
        inputs = await self.references.resolve(caller, args.tables)
        session = self.new_session(caller, "query", args.tables, args.params, args.sql)
        return await self.run(caller, session, inputs, "query", sql=args.sql)

    async def capture(self, caller: Caller, reply: TableInput) -> dict[str, Any]:
        """As `load` answers. It gives up early, since the caller can have the reply itself."""
        session, inputs = self.new_session(caller, "capture", {}), {LOADED_TABLE: reply}
        try:
            return await self.run(caller, session, inputs, "load", CAPTURE_SECONDS, strategies=await self.contracts())
        finally:
            self.tracker.cancel(session.id, "it took too long")

    def new_session(
        self,
        caller: Caller,
        kind: SessionKind,
        tables: Mapping[str, TableReference],
        params: Mapping[str, Any] | None = None,
        sql: str | None = None,
    ) -> Session:
        """Its name, such as `(query)`, is one that no strategy can have."""
        now, session_id = datetime.fromtimestamp(self.store.now(), UTC), secrets.token_hex(10)
        return Session(session_id, caller.owner, f"({kind})", dict(params or {}), dict(tables), now, kind=kind, sql=sql)

    async def run(
        self,
        caller: Caller,
        session: Session,
        inputs: dict[str, TableInput],
        operation: str,
        seconds: float = ANSWER_SECONDS,
        **members: Any,
    ) -> dict[str, Any]:
        """The task's answer, or its progress if it takes over `seconds`. `members` are those of `DataTask`."""
        deadline = anyio.current_time() + seconds
        log_types = ProjectLogTypes.model_validate_json(await self.runner.ask(GetLogTypes())).files

        def begin(db: sa.Connection) -> DataTask:
            common = self.starter.begin(db, caller, session, self.store.now()) | members
            return DataTask(**common, operation=operation, inputs=inputs, log_type_files=log_types)

        with anyio.CancelScope(shield=True):  # Once the store is written, the run is always tracked.
            task = await self.store.run_write(begin)
            self.tracker.track(caller, session, StrategyRevision(session.strategy, "", "", None, None), task)
        try:
            return await self.tracker.await_answer(caller, session, deadline)
        except anyio.get_cancelled_exc_class():
            self.tracker.cancel(session.id, "its caller left")
            raise

    async def _continue(self, caller: Caller, args: QueryArguments) -> dict[str, Any]:
        session = await self.tracker.session(caller, args.session_id)
        asked = [(args.sql, session.sql), (args.tables, session.tables), (args.params, session.params)]
        if session.kind == "run" or any(given and given != first for given, first in asked):
            raise BadRequestError(
                "This session began with another question.",
                code="session_mismatch",
                hint="Give session_id alone to wait for a query or a load, or leave it out for a new query.",
            )
        return await self.tracker.await_answer(caller, session, anyio.current_time() + ANSWER_SECONDS)


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text
