"""`strategy_create`. The ledger records who wrote a strategy before any of its files can be run."""

import json
from dataclasses import dataclass
from typing import Any, cast

from anyio import to_thread

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.errors import BadRequestError, ForbiddenError
from fracta_platform.governance.approvals import is_approved
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.rules import Status
from fracta_platform.proxy.pool import Backends
from fracta_platform.runner.errors import RunAbortedError
from fracta_platform.runner.messages import Bundle, CheckedDraft, StrategyDraft
from fracta_platform.runner.requests import CheckDraft, Write
from fracta_platform.server.tools import Arguments
from fracta_platform.store.database import Store
from fracta_platform.strategies.binding_checks import check_binding
from fracta_platform.strategies.callees import names_it_may_call
from fracta_platform.strategies.repository import StrategyRepository
from fracta_strategies.errors import FractaError
from fracta_strategies.host import BINDING, CODE, CONTRACT, check_name, clip, parse_contract, parse_yaml, yaml_text

MAX_DRAFT_BYTES = 2 * 10**6

Document = str | dict[str, Any]


class CreateArguments(Arguments):
    name: str
    code: str
    contract: Document
    binding: Document | None = None
    tests: dict[str, Document] = {}
    force: bool = False


@dataclass(frozen=True)
class StrategyCreator:
    store: Store
    ledger: Ledger
    repository: StrategyRepository
    backends: Backends

    async def create(self, caller: Caller, args: CreateArguments) -> dict[str, Any]:
        draft = await to_thread.run_sync(_draft, args, caller)
        await self._check_may_replace(caller, args.name)
        warnings = await check_binding(draft.files[BINDING], self.backends) if BINDING in draft.files else []
        try:
            reply = await self.repository.runner.ask(CheckDraft(caller=caller.owner, draft=draft))
        except RunAbortedError as error:
            raise BadRequestError(f"Nothing was written. {error.message}", code=error.code, hint=error.hint) from None
        await self._check_may_replace(caller, args.name)  # It may have been promoted while the draft was tested.
        vetted = CheckedDraft.model_validate_json(reply)
        strategy = self.repository.with_binding(vetted.entry)
        status = await self.store.run_write(self.ledger.record_created, strategy, caller.name)
        archived = json.loads(await self.repository.runner.ask(Write(draft=draft)))
        untried = vetted.untried and (
            f"None of its code has run, because this machine has no sandbox: {vetted.untried}. It cannot run until an "
            f"operator has read it and run `fracta strategy promote {strategy.name}`."
        )
        warnings += vetted.warnings
        notes = {"archived": archived, "untried": untried, "tests_passed": vetted.cases, "warnings": warnings}
        made = {"name": strategy.name, "version": strategy.version, "status": status}
        return {**made, "path": vetted.entry.relative_path, **{key: value for key, value in notes.items() if value}}

    async def _check_may_replace(self, caller: Caller, name: str) -> None:
        """The runner, which has the library, checks shipped names."""
        if caller.role.covers(Role.OPERATOR):
            return
        listing = await self.repository.listing()
        promoted = await self.store.run_read(
            lambda db: [
                each.name
                for each in listing
                if self.ledger.earned_status(db, each) is Status.PROMOTED
                # It keeps its access after a demotion, and replacing it would take that away.
                or (each.contract.requires.external_access and is_approved(db, each))
            ]
        )
        if name in promoted:
            raise _protected(f"Replacing {name}, which is promoted,")
        if dependent := await self._promoted_caller(name, promoted, {each.name for each in listing}):
            raise _protected(f"Writing {name}, which the promoted {dependent} calls,")

    async def _promoted_caller(self, name: str, promoted: list[str], existing: set[str]) -> str | None:
        """A promoted strategy that calls `name`, directly or through others."""
        pending, unseen = [(each, each) for each in promoted], existing.difference(promoted)
        while pending:
            dependent, current = pending.pop()
            try:
                bundle = (await self.repository.find(current)).entry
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


def _protected(action: str) -> ForbiddenError:
    return ForbiddenError(f"{action} needs the operator role.", code="strategy_protected", hint="Choose another name.")


def _draft(args: CreateArguments, caller: Caller) -> StrategyDraft:
    for name in (args.name, *args.tests):
        try:
            check_name(name)
        except ValueError as error:
            raise BadRequestError(f"Nothing was written: {error}.") from None
    files = {CODE: args.code, CONTRACT: _text(args.contract)}
    files |= {BINDING: _text(args.binding)} if args.binding else {}
    files |= {f"tests/{name.removesuffix('.yaml')}.yaml": _text(case) for name, case in args.tests.items()}
    try:
        size = sum(len(text.encode()) for text in files.values())
    except UnicodeEncodeError:
        raise BadRequestError("Nothing was written: a file holds text that is not valid Unicode.") from None
    if size > MAX_DRAFT_BYTES:
        raise BadRequestError(
            f"Nothing was written: the files have {size:,} bytes, over {MAX_DRAFT_BYTES:,}.", code="too_large"
        )
    files[CONTRACT] = _with_name(files[CONTRACT], args.name)
    return StrategyDraft(files=files, force=args.force, by_operator=caller.role.covers(Role.OPERATOR))


def _text(document: Document) -> str:
    return document if isinstance(document, str) else yaml_text(document)


def _with_name(contract: str, name: str) -> str:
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
