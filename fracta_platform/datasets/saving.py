"""`strategy_save`: a query that has run becomes a strategy, with bindings that repeat its fetches."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.datasets import records
from fracta_platform.datasets.queries import QueryService
from fracta_platform.datasets.references import CAST_KEYS
from fracta_platform.errors import BadRequestError, ConflictError, UnavailableError
from fracta_platform.runner.data_messages import RepeatableQuery
from fracta_platform.runner.pool import limits_of
from fracta_platform.runner.task_messages import SaveOptions, TableInput
from fracta_platform.runs import sessions
from fracta_platform.runs.sessions import Session
from fracta_platform.server.tools import Arguments
from fracta_strategies.host import BINDING, CODE, CONTRACT, SourceBinding, check_name

MAX_FILES_BYTES = 2 * 10**6

Create = Callable[[Caller, dict[str, Any]], Awaitable[dict[str, Any]]]
"""Takes the arguments of `strategy_create`, so that the code counts as a model's."""


class SaveArguments(Arguments):
    session_id: str = Field(description="Of a data_query")
    name: str
    description: str = ""
    tags: list[str] = []
    tests: dict[str, str | dict[str, Any]] = Field({}, description="More cases, as in strategy_create")
    sample: bool = Field(False, description="Put real rows in its case")
    force: bool = False


@dataclass(frozen=True)
class QuerySaver:
    queries: QueryService
    create: Create

    async def save(self, caller: Caller, args: SaveArguments) -> dict[str, Any]:
        try:
            check_name(args.name)
        except ValueError as error:
            raise BadRequestError(f"Nothing was written: {error}.") from None
        session = await self.queries.tracker.session(caller, args.session_id)
        if not (stored := await self.queries.store.run_read(sessions.repeatable_query, session.id)):
            hint = "Give the session_id of a data_query whose status is complete."
            raise ConflictError("This session holds no query that has succeeded.", code="not_a_query", hint=hint)
        query = RepeatableQuery.model_validate_json(stored)
        origins = {name: await self._origin(caller, table) for name, table in query.tables.items()}
        files = await self._files(caller, session, query, origins, args)
        cases = {path.removeprefix("tests/"): text for path, text in files.items() if path.startswith("tests/")}
        draft = {"name": args.name, "code": files[CODE], "contract": files[CONTRACT], "binding": files.get(BINDING)}
        made = await self.create(caller, {**draft, "tests": cases | args.tests, "force": args.force})
        made["params"] = {name: param.type for name, param in query.definition.params.items()}
        if paths := {name: _file_reference(table) for name, table in origins.items() if table.plan.kind == "file"}:
            made |= {"tables": paths, "hint": "A file has no binding: give strategy_run these `tables`, or others."}
        return made

    async def _origin(self, caller: Caller, table: TableInput) -> TableInput:
        """For a dataset, how it was loaded, with the casts that were added on the way."""
        store = self.queries.store
        while table.dataset:  # A dataset is made from older ones only.
            origin = (await store.run_read(records.get, caller, table.dataset, store.now())).description.origin
            first, added = origin.plan.binding, table.plan.binding
            casts = {key: getattr(added, key) for key in added.model_dump(include=CAST_KEYS, exclude_defaults=True)}
            binding = first.model_copy(update=casts | {"field_map": first.field_map | added.field_map})
            table = origin.model_copy(update={"plan": replace(origin.plan, binding=binding)})
        return table

    async def _files(
        self,
        caller: Caller,
        asked: Session,
        query: RepeatableQuery,
        origins: Mapping[str, TableInput],
        args: SaveArguments,
    ) -> dict[str, str]:
        inputs = query.tables if args.sample else {}
        for name, table in inputs.items():
            self._check_may_fetch_again(name, table)
        bindings: dict[str, SourceBinding] = {
            name: table.plan.binding for name, table in origins.items() if table.plan.kind == "fetch"
        }
        about = args.model_dump(include={"name", "description", "tags", "sample"})
        options = SaveOptions(**about, definition=query.definition, bindings=bindings)
        handles = {name: table.dataset for name, table in inputs.items() if table.dataset}
        session = replace(self.queries.new_session(caller, "save", handles, asked.params), now=asked.now)
        limits = limits_of(self.queries.starter.project.config.strategy)
        limits.max_result_bytes = MAX_FILES_BYTES
        answer = await self.queries.run(caller, session, inputs, "save", sql=asked.sql, save=options, limits=limits)
        if failure := answer.get("structured_error"):
            raise BadRequestError(f"Nothing was written. {failure['message']}", code=failure["code"])
        if answer["status"] != "complete":
            self.queries.tracker.cancel(session.id, "it took too long")
            raise UnavailableError("Nothing was written: it took too long.", hint="Try again, or without sample.")
        if answer.get("result_truncated"):
            raise BadRequestError(f"Nothing was written: the files have over {MAX_FILES_BYTES:,} bytes.")
        return dict(answer["result"])

    def _check_may_fetch_again(self, name: str, table: TableInput) -> None:
        backends = self.queries.references.backends
        tool = backends.find(table.plan.binding.tool) if table.plan.kind == "fetch" else None
        if tool and not table.source and not backends.is_read_only(tool):
            raise ConflictError(
                f"A sample of {name} would call {tool.listed_name} again, and that is not marked read-only.",
                code="not_read_only",
                hint="Save without sample, or query a dataset from data_load.",
            )


def _file_reference(table: TableInput) -> str | dict[str, Any]:
    keys = table.plan.binding.model_dump(mode="json", exclude_defaults=True)
    return {"path": table.plan.location, **keys} if keys else table.plan.location
