"""`strategy_match` and `strategy_promote`."""

from fracta_platform.config.roles import Role
from fracta_platform.governance.matcher import MAX_MATCHES, MatchArguments
from fracta_platform.governance.service import GovernanceService, PromoteArguments
from fracta_platform.server.tools import Tool


def governance_tools(service: GovernanceService) -> list[Tool]:
    match = f"Find the {MAX_MATCHES} strategies that best fit a question or your data. Then call strategy_run."
    promote = "Recommend a strategy, as its files are now, for routine use. Its test cases must pass."
    return [
        Tool("strategy_match", match, MatchArguments, service.match, read_only=True),
        Tool("strategy_promote", promote, PromoteArguments, service.promote, role=Role.OPERATOR),
    ]
