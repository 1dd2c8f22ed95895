"""The `strategy_*` tools."""

from typing import Any

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.governance.matcher import MAX_MATCHES, MatchArguments
from fracta_platform.server.tools import MAX_REPLY_BYTES, Arguments, Tool
from fracta_platform.strategies.creation import CreateArguments, StrategyCreator
from fracta_platform.strategies.descriptions import MAX_FILES_BYTES
from fracta_platform.strategies.help import help_text
from fracta_platform.strategies.review import PromoteArguments, ReviewService
from fracta_platform.strategies.runs import RunArguments, RunService
from fracta_platform.strategies.service import (
    DescribeArguments,
    ListArguments,
    ResolveArguments,
    StrategyService,
)
from fracta_platform.strategies.session_service import ResultArguments, SessionArguments, SessionService, StageArguments

MAX_LIST_BYTES = 4 * 2**20  # A list is complete unless `limit` is given. This holds some thousands of strategies.
MAX_DESCRIBE_BYTES = MAX_REPLY_BYTES + MAX_FILES_BYTES

# Every client reads these in every conversation, so a test caps their size. Details belong in `help` and in errors.
_LIST = "List strategies. strategy_match costs less."
_DESCRIBE = "A strategy's params, tables and steps. `files` adds its source."
_RESOLVE = "Where a strategy's tables would come from."
_RUN = "Run a strategy, or go on with session_id. It fetches its own rows. Follow any `next`."
_STAGE = "Give a pending table's rows: objects, or arrays with `columns`."
_STATUS = "A session's progress."
_RESULT = "Page a cut result, at a path such as findings.0."
_MATCH = f"The {MAX_MATCHES} strategies that best fit a question or your data."
_PROMOTE = "Recommend a strategy, as its files are now, for routine use. Its test cases must pass."
_CREATE = "Test and save a Python strategy. Call help first. `force` replaces the same version."
_HELP = "How to write a strategy: ctx, contract, binding, case."


def strategy_tools(
    service: StrategyService,
    runs: RunService,
    sessions: SessionService,
    creator: StrategyCreator,
    review: ReviewService,
) -> list[Tool]:
    max_bytes = max(sessions.max_result_bytes, MAX_REPLY_BYTES)

    async def promote(caller: Caller, args: PromoteArguments) -> dict[str, Any]:
        return (await review.promote(caller, args)).model_dump(mode="json")

    return [
        Tool("strategy_list", _LIST, ListArguments, service.list_strategies, read_only=True, max_bytes=MAX_LIST_BYTES),
        Tool(
            "strategy_describe",
            _DESCRIBE,
            DescribeArguments,
            service.describe,
            read_only=True,
            max_bytes=MAX_DESCRIBE_BYTES,
        ),
        Tool("strategy_resolve", _RESOLVE, ResolveArguments, service.resolve, read_only=True),
        Tool("strategy_run", _RUN, RunArguments, runs.run, max_bytes=max_bytes),
        Tool("strategy_stage", _STAGE, StageArguments, sessions.stage),
        Tool("strategy_stage_status", _STATUS, SessionArguments, sessions.status, read_only=True),
        Tool("strategy_result", _RESULT, ResultArguments, sessions.result, read_only=True, max_bytes=max_bytes),
        Tool("strategy_create", _CREATE, CreateArguments, creator.create, role=Role.AUTHOR),
        Tool("strategy_match", _MATCH, MatchArguments, service.match, read_only=True),
        Tool("help", _HELP, Arguments, lambda _, __: help_text(), read_only=True),
        Tool("strategy_promote", _PROMOTE, PromoteArguments, promote, role=Role.OPERATOR),
    ]
