"""The `strategy_*` tools."""

from typing import Any

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.governance.matcher import MAX_MATCHES, MatchArguments
from fracta_platform.server.tools import MAX_REPLY_BYTES, Tool
from fracta_platform.strategies.creation import CreateArguments, StrategyCreator
from fracta_platform.strategies.review import PromoteArguments, ReviewService
from fracta_platform.strategies.runs import RunArguments, RunService
from fracta_platform.strategies.service import (
    ListArguments,
    NameArguments,
    ResolveArguments,
    StrategyService,
)
from fracta_platform.strategies.session_service import ResultArguments, SessionArguments, SessionService, StageArguments

MAX_LIST_BYTES = 4 * 2**20  # A list is complete unless `limit` is given. This holds some thousands of strategies.

_LIST = "List strategies with their params and status. With many, strategy_match costs less."
_DESCRIBE = "A strategy's params, tables, steps and run statistics."
_RESOLVE = "Where each table of a strategy would come from, and why. Fetches nothing."
_RUN = (
    "Run a strategy. It fetches its rows, computes in DuckDB, and returns a small result with a receipt; "
    "receipt.partial means that rows are missing. If status is pending, staging or executing, follow `next`."
)
_STAGE = "Give the rows of a table that strategy_run listed as pending."
_STATUS = "A session's state, and the rows and pages that each table has so far."
_RESULT = "Read a part of a finished run's result, such as what result_truncated left out."
_MATCH = f"Find the {MAX_MATCHES} strategies that best fit a question or your data. Then call strategy_run."
_PROMOTE = "Recommend a strategy, as its files are now, for routine use. Its test cases must pass."
_CREATE = """
    Validate a strategy, run the tests given, and save it. code is strategy.py:
    from fracta_strategies import Strategy, step
    class S(Strategy):
        @step("Count")
        def count(self, ctx): return ctx.rows("SELECT user, count(*) AS n FROM logins GROUP BY 1 ORDER BY 2 DESC, 1")
    A step takes earlier steps' values as arguments of their names. The last step gives the result.
"""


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
        Tool("strategy_describe", _DESCRIBE, NameArguments, service.describe, read_only=True),
        Tool("strategy_resolve", _RESOLVE, ResolveArguments, service.resolve, read_only=True),
        Tool("strategy_run", _RUN, RunArguments, runs.run, max_bytes=max_bytes),
        Tool("strategy_stage", _STAGE, StageArguments, sessions.stage),
        Tool("strategy_stage_status", _STATUS, SessionArguments, sessions.status, read_only=True),
        Tool("strategy_result", _RESULT, ResultArguments, sessions.result, read_only=True, max_bytes=max_bytes),
        Tool("strategy_create", _CREATE, CreateArguments, creator.create, role=Role.AUTHOR),
        Tool("strategy_match", _MATCH, MatchArguments, service.match, read_only=True),
        Tool("strategy_promote", _PROMOTE, PromoteArguments, promote, role=Role.OPERATOR),
    ]
