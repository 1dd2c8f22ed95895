"""An operator's decisions about a strategy's code: show, diff, test, promote and remove."""

import json
from dataclasses import dataclass
from typing import cast

import sqlalchemy as sa
from anyio import to_thread
from pydantic import Field

from fracta_platform.auth.roles import Caller
from fracta_platform.config.project import Project
from fracta_platform.errors import ConflictError, NotFoundError, UnavailableError
from fracta_platform.governance import approvals, authorship
from fracta_platform.governance.ledger import Ledger
from fracta_platform.governance.models import (
    NO_BINDING,
    ArchivedVersion,
    BindingHash,
    CaseResults,
    CodeHash,
    Promoted,
    Removed,
    ShownFile,
    StrategyDiff,
    StrategyReview,
)
from fracta_platform.governance.revision import Reason
from fracta_platform.governance.rules import Status
from fracta_platform.runner import requests
from fracta_platform.runner.errors import RunAbortedError
from fracta_platform.runner.messages import Bundle, CheckReport
from fracta_platform.runner.sandbox.messages import SandboxStatus
from fracta_platform.server.tools import Arguments
from fracta_platform.store.database import Store
from fracta_platform.strategies.grants import Grants, grants_of
from fracta_platform.strategies.patches import patch_between, text_of
from fracta_platform.strategies.repository import LoadedStrategy, StrategyRepository
from fracta_strategies.errors import FractaError, Hint
from fracta_strategies.host import BINDING, clip, listing

MAX_CASES_SHOWN = 5
MIN_HASH_PREFIX = 6


class PromoteArguments(Arguments):
    name: str
    version: str | None = Field(None, description="The version that was reviewed. Any other is refused")
    code_sha256: CodeHash | None = Field(None, description="The code that was reviewed. Any other is refused")
    binding_sha256: BindingHash | None = Field(None, description="The same for its binding, or `none`")
    reason: Reason = ""


@dataclass(frozen=True)
class ReviewService:
    project: Project
    store: Store
    ledger: Ledger
    repository: StrategyRepository

    async def show(self, name: str) -> StrategyReview:
        strategy, sandbox = await self.repository.find(name), await self._sandbox()
        status, grants = await self.store.run_read(self._status_and_grants, strategy)
        files = list(_files(strategy).items())
        files += [] if strategy.binding is None else [(strategy.binding_path, strategy.binding)]
        return StrategyReview(
            name=strategy.name,
            version=strategy.version,
            status=status,
            path=strategy.entry.relative_path,
            shipped=strategy.entry.shipped,
            code_sha256=strategy.code_sha256,
            binding_sha256=strategy.binding_sha256,
            written_by_model=grants.written_by_model,
            promoted_by_hand=grants.approved,
            grants=_access(grants, sandbox),
            trial_warning=_trial_warning(sandbox) if _needs_trial(status, grants) else None,
            files=[ShownFile(path=path, size=len(content), text=text_of(content)) for path, content in files],
        )

    async def archive(self, name: str) -> list[ArchivedVersion]:
        """Newest first."""
        found = json.loads(await self.repository.runner.ask(requests.ListArchive(name=name)))
        return [ArchivedVersion(**each) for each in found]

    async def diff(self, name: str, archived: str | None = None) -> StrategyDiff:
        """Against the last promoted code, or the newest archived one with this id, version or start of a hash."""
        strategy = await self.repository.find(name)
        against, sha256, files = await (self._archived(name, archived) if archived else self._last_promoted(strategy))
        patch = await to_thread.run_sync(patch_between, files, _with_binding(strategy))
        return StrategyDiff(
            name=name, code_sha256=strategy.code_sha256, against=against, against_sha256=sha256, patch=patch
        )

    async def test(self, caller: Caller, name: str) -> CaseResults:
        """Runs its cases with only the access that it has now, so this is safe before the code is read."""
        strategy, sandbox = await self.repository.find(name), await self._sandbox()
        _, grants = await self.store.run_read(self._status_and_grants, strategy)
        request = requests.RunTests(
            caller=caller.owner,
            name=name,
            code_sha256=strategy.code_sha256,
            trusted=grants.trusted,
            external_access=grants.external_access,
            allowed_code=await self._allowed_code(strategy, sandbox),
        )
        try:
            report = CheckReport.model_validate_json(await self.repository.runner.ask(request))
        except UnavailableError:
            raise
        except FractaError as error:
            return CaseResults(cases=0, errors=[error.text("cli")], warnings=[])
        return CaseResults(cases=report.cases, errors=report.errors, warnings=report.warnings)

    async def promote(self, caller: Caller, args: PromoteArguments) -> Promoted:
        """Promotes exactly the code that was reviewed, and whose cases passed."""
        strategy, sandbox = await self.repository.find(args.name), await self._sandbox()
        if args.version not in (None, strategy.version):
            raise ConflictError(
                f"{strategy.name} is at version {strategy.version}, not {clip(args.version or '', 80)}.",
                code="version_mismatch",
                hint="Only the version on disk can be promoted.",
            )
        _require_code(strategy, args.code_sha256 or strategy.code_sha256)
        if args.binding_sha256 not in (None, binding := strategy.binding_sha256 or NO_BINDING):
            raise _changed(strategy, "binding", binding, args.binding_sha256)
        await self.store.run_read(self.ledger.check_promotable, strategy)
        status, grants = await self.store.run_read(self._status_and_grants, strategy)
        if _needs_trial(status, grants):
            if not (grants.trusted or args.code_sha256) and (warning := _trial_warning(sandbox)):
                raise ConflictError(
                    f"{strategy.name} is not promoted yet. A model wrote it. {warning}",
                    code="review_required",
                    hint=f"Read its code, then promote it again with code_sha256 {strategy.code_sha256}.",
                )
            await self._run_cases(caller, strategy, sandbox)
            _require_code(await self.repository.find(args.name), strategy.code_sha256)
        files = _with_binding(strategy)
        was = await self.store.run_write(self.ledger.promote, strategy, caller.name, args.reason, files)
        return Promoted(
            name=strategy.name,
            version=strategy.version,
            status=Status.PROMOTED,
            was=was,
            code_sha256=strategy.code_sha256,
            grants=_access(grants, sandbox),
        )

    async def remove(self, caller: Caller, name: str, reason: str = "") -> Removed:
        """Moves its files to the archive, and takes back the access that promotions gave to its name."""
        strategy = await self.repository.find(name)
        if strategy.entry.shipped:
            raise ConflictError(
                f"{name} is shipped with fracta, and cannot be removed.",
                code="strategy_shipped",
                hint="Deprecate it, or set strategy.library: false.",
            )

        def keep_authorship(db: sa.Connection) -> None:
            if grants_of(db, self.project, strategy).written_by_model:
                authorship.mark_code(db, strategy.code_sha256)

        def record(db: sa.Connection) -> None:
            self.ledger.record_removed(db, strategy, caller.name, reason)
            authorship.forget_place(db, self.project, name, strategy.entry.relative_path)

        await self.store.run_write(keep_authorship)
        reply = await self.repository.runner.ask(requests.Remove(name=name, code_sha256=strategy.code_sha256))
        await self.store.run_write(record)
        return Removed(removed=name, archived=json.loads(reply))

    def _status_and_grants(self, db: sa.Connection, strategy: LoadedStrategy) -> tuple[Status, Grants]:
        return self.ledger.status(db, strategy), grants_of(db, self.project, strategy)

    async def _sandbox(self) -> SandboxStatus:
        return SandboxStatus.model_validate_json(await self.repository.runner.ask(requests.GetSandboxStatus()))

    async def _run_cases(self, caller: Caller, strategy: LoadedStrategy, sandbox: SandboxStatus) -> None:
        """With the access that the promotion is about to give."""
        request = requests.RunTests(
            caller=caller.owner,
            name=strategy.name,
            code_sha256=strategy.code_sha256,
            trusted=True,
            external_access=strategy.contract.requires.external_access,
            allowed_code=await self._allowed_code(strategy, sandbox),
        )
        try:
            failing = CheckReport.model_validate_json(await self.repository.runner.ask(request)).errors
        except RunAbortedError as error:
            failing = [error.text("tool")]
        if failing:
            _require_code(await self.repository.find(strategy.name), strategy.code_sha256)
            shown = "\n".join(clip(each, 500) for each in failing[:MAX_CASES_SHOWN])
            message = f"{strategy.name} is not promoted, because {len(failing)} of its cases failed:\n{shown}"
            raise ConflictError(message, code="cases_failed")

    async def _allowed_code(self, strategy: LoadedStrategy, sandbox: SandboxStatus) -> list[str] | None:
        """A trial and the strategies that it calls share a process. So only code that an operator vouches for runs."""
        if sandbox.mode == "off" or not (sandbox.unavailable or strategy.contract.requires.external_access):
            return None
        others = await self.repository.listing()
        grants = await self.store.run_read(lambda db: [grants_of(db, self.project, each) for each in others])
        allowed = [each.trusted if sandbox.unavailable else each.approved for each in grants]
        return [strategy.code_sha256, *(each.code_sha256 for each, may in zip(others, allowed, strict=True) if may)]

    async def _last_promoted(self, strategy: LoadedStrategy) -> tuple[str, str, dict[str, bytes]]:
        name, against = strategy.name, "the last promoted code"
        if not (promoted := await self.store.run_read(approvals.last_promoted, name)):
            raise NotFoundError(
                f"{name} has never been promoted.", code="never_promoted", hint=await self._choices(name)
            )
        sha256, files = promoted
        if files is None and sha256 == strategy.code_sha256:
            return against, sha256, _files(strategy)
        if files is None and all(each.code_sha256 != sha256 for each in await self.archive(name)):
            raise NotFoundError(
                f"No copy was kept of the last promoted code of {name}, {sha256}.",
                code="promoted_code_gone",
                hint=await self._choices(name),
            )
        return against, sha256, files or (await self._archived(name, sha256))[2]

    async def _archived(self, name: str, wanted: str) -> tuple[str, str, dict[str, bytes]]:
        for each in await self.archive(name):
            by_hash = len(wanted) >= MIN_HASH_PREFIX and each.code_sha256.startswith(wanted)
            if by_hash or wanted in (each.id, each.version, "latest"):
                reply = await self.repository.runner.ask(requests.FindArchived(name=name, id=each.id))
                bundle = Bundle.model_validate_json(reply)
                files = bundle.files | ({} if bundle.binding is None else {BINDING: bundle.binding})
                return f"version {each.version}, archived as {each.id}", bundle.code_sha256, files
        raise NotFoundError(
            f"The archive has no {clip(wanted, 80)!r} of {name}.",
            code="unknown_archived",
            hint=await self._choices(name),
        )

    async def _choices(self, name: str) -> Hint:
        show = f"`fracta strategy show {name}` prints all of its code."
        if not (archived := await self.archive(name)):
            return Hint(cli=show)
        choices = listing(f"{each.id} (version {each.version})" for each in archived)
        return Hint(cli=f"{show} For --archived there are: {choices}.", python=f"The archive has: {choices}.")


def _files(strategy: LoadedStrategy) -> dict[str, bytes]:
    return cast(Bundle, strategy.entry).files


def _with_binding(strategy: LoadedStrategy) -> dict[str, bytes]:
    return _files(strategy) | ({} if strategy.binding is None else {BINDING: strategy.binding})


def _needs_trial(status: Status, grants: Grants) -> bool:
    return status is not Status.PROMOTED or not grants.approved


def _require_code(strategy: LoadedStrategy, reviewed: str) -> None:
    if strategy.code_sha256 != reviewed:
        raise _changed(strategy, "code", strategy.code_sha256, reviewed)


def _changed(strategy: LoadedStrategy, part: str, found: str, reviewed: str | None) -> ConflictError:
    message = f"{strategy.name} is not promoted, because its {part} changed: it is {found}, not {reviewed}."
    return ConflictError(message, code="strategy_changed", hint="Read it again.")


def _access(grants: Grants, sandbox: SandboxStatus) -> list[str]:
    access = []
    if grants.wants_external_access:
        access.append("external_access: it may use the network, and files outside its inputs")
    if grants.written_by_model and sandbox.mode != "off":
        where = "on this machine, which has no sandbox" if sandbox.unavailable else "on any machine that has no sandbox"
        access += [f"it may run unconfined {where}"] if sandbox.mode == "auto" else []
    return access


def _trial_warning(sandbox: SandboxStatus) -> str | None:
    if sandbox.mode != "auto" or not sandbox.unavailable:
        return None
    return (
        f"This machine has no sandbox, because {sandbox.unavailable}. "
        "Promoting runs its test cases unconfined, with all the rights of the platform's user."
    )
