"""`strategy_create`. The ledger hears who wrote a strategy before any of its files can be run."""

import json
from dataclasses import dataclass
from typing import Any, cast

from anyio import to_thread
from pydantic import Field

from fracta_platform.auth.roles import Caller, Role
from fracta_platform.errors import BadRequestError, ForbiddenError
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.rules import Status
from fracta_platform.runner.errors import RunAbortedError
from fracta_platform.runner.messages import Bundle, CheckDraft, CheckedDraft, StrategyDraft, Write
from fracta_platform.server.tools import Arguments, Tool
from fracta_platform.store.database import Store
from fracta_platform.strategies.callees import names_it_may_call
from fracta_platform.strategies.repository import LoadedStrategy, StrategyRepository
from fracta_strategies.errors import FractaError
from fracta_strategies.host import BINDING, CODE, CONTRACT, check_name, clip, parse_contract, parse_yaml, yaml_text

MAX_DRAFT_BYTES = 2 * 10**6

Document = str | dict[str, Any]

DESCRIPTION = """
    Validate a strategy, run the tests given, and save it. code is strategy.py:
    from fracta_strategies import Strategy, step
    class S(Strategy):
        @step("Count")
        def count(self, ctx): return ctx.rows("SELECT user, count(*) AS n FROM logins GROUP BY 1 ORDER BY 2 DESC, 1")
    A step takes earlier steps' values as arguments of their names. The last step gives the result.
"""


class CreateArguments(Arguments):
    name: str
    code: str
    contract: Document = Field(
        description="YAML or an object: description, tags, version, params {NAME: {type, default, required}}, "
        "requires.tables {NAME: {columns: {NAME: {type, semantic}}}}"
    )
    binding: Document | None = Field(None, description="binding.yaml, for tables that no declared source fits")
    tests: dict[str, Document] = Field({}, description="Cases by name, each with params, tables {NAME: rows}, expect")
    force: bool = Field(False, description="Replace the same version")


@dataclass(frozen=True)
class Creating:
    store: Store
    ledger: Ledger
    shelf: StrategyRepository

    def tool(self) -> Tool:
        return Tool("strategy_create", DESCRIPTION, CreateArguments, self.create, role=Role.AUTHOR)

    async def create(self, caller: Caller, given: CreateArguments) -> dict[str, Any]:
        draft = await to_thread.run_sync(_draft, given, caller)
        await self._check_may_replace(caller, given.name)
        try:
            reply = await self.shelf.runner.ask(CheckDraft(caller=caller.owner, draft=draft))
        except RunAbortedError as fault:
            raise BadRequestError(f"Nothing was written. {fault}") from None
        await self._check_may_replace(caller, given.name)  # It may have been promoted while the draft was tested.
        vetted = CheckedDraft.model_validate_json(reply)
        strategy = self.shelf.in_force(vetted.entry)
        status = await to_thread.run_sync(self._record, strategy, caller)
        archived = json.loads(await self.shelf.runner.ask(Write(draft=draft)))
        notes = {"archived": archived, "tests_passed": vetted.cases, "warnings": vetted.warnings}
        made = {"name": strategy.name, "version": strategy.version, "status": status}
        return {**made, "path": vetted.entry.relative_path, **{key: value for key, value in notes.items() if value}}

    async def _check_may_replace(self, caller: Caller, name: str) -> None:
        """The runner, which has the library, checks shipped names."""
        if caller.role.covers(Role.OPERATOR):
            return
        listing = await self.shelf.listing()
        promoted = await to_thread.run_sync(self._promoted, listing)
        if name in promoted:
            raise ForbiddenError(f"Replacing {name}, which is promoted, needs the operator role. Choose another name.")
        if dependent := await self._relying_on(name, promoted, {each.name for each in listing}):
            raise ForbiddenError(
                f"Writing {name}, which the promoted {dependent} calls, needs the operator role. Choose another name."
            )

    def _promoted(self, listing: list[LoadedStrategy]) -> list[str]:
        with self.store.read() as db:
            return [each.name for each in listing if self.ledger.earned_status(db, each) is Status.PROMOTED]

    async def _relying_on(self, name: str, promoted: list[str], existing: set[str]) -> str | None:
        """A promoted strategy that calls `name`, directly or through others."""
        pending, unseen = [(each, each) for each in promoted], existing.difference(promoted)
        while pending:
            dependent, current = pending.pop()
            try:
                bundle = (await self.shelf.find(current)).entry
            except FractaError as error:
                if error.category == "transient":
                    raise
                continue  # It cannot run, so it calls nothing.
            called = names_it_may_call(cast(Bundle, bundle))
            if name in called:
                return dependent
            pending += [(dependent, each) for each in sorted(called & unseen)]
            unseen -= called
        return None

    def _record(self, strategy: LoadedStrategy, caller: Caller) -> str:
        with self.store.write() as db:
            self.ledger.record_created(db, strategy, caller.name)
            return self.ledger.status(db, strategy).value


def _draft(given: CreateArguments, caller: Caller) -> StrategyDraft:
    for name in (given.name, *given.tests):
        try:
            check_name(name)
        except ValueError as error:
            raise BadRequestError(f"Nothing was written: {error}.") from None
    files = {CODE: given.code, CONTRACT: _text(given.contract)}
    files |= {BINDING: _text(given.binding)} if given.binding else {}
    files |= {f"tests/{name.removesuffix('.yaml')}.yaml": _text(case) for name, case in given.tests.items()}
    try:
        size = sum(len(text.encode()) for text in files.values())
    except UnicodeEncodeError:
        raise BadRequestError("Nothing was written: a file holds text that is not valid Unicode.") from None
    if size > MAX_DRAFT_BYTES:
        raise BadRequestError(f"Nothing was written: the files have {size:,} bytes, over {MAX_DRAFT_BYTES:,}.")
    files[CONTRACT] = _named(files[CONTRACT], given.name)
    return StrategyDraft(files=files, force=given.force, by_operator=caller.role.covers(Role.OPERATOR))


def _text(document: Document) -> str:
    return document if isinstance(document, str) else yaml_text(document)


def _named(contract: str, name: str) -> str:
    """The contract as it was written, with the name put in where it has none."""
    members = parse_yaml(contract.encode(), CONTRACT).data
    if members is None or (isinstance(members, dict) and "name" not in members):
        if contract.lstrip().startswith("{"):
            contract = contract.replace("{", f'{{"name": {json.dumps(name, ensure_ascii=False)}, ', 1)
        else:
            contract = f"{contract.rstrip()}\n{_text({'name': name})}".lstrip("\n")
    if (written := parse_contract(contract.encode(), CONTRACT)[0].name) != name:
        raise BadRequestError(f"Nothing was written: the contract is named {clip(written, 140)!r}, not {name!r}.")
    return contract
