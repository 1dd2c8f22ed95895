"""Count, join and rank log rows in DuckDB, and return a small answer with a receipt.

The names in `__all__` are the public API. Each is imported on first use, so importing the package is cheap.
"""

from typing import TYPE_CHECKING

from fracta_strategies.util.lazy import lazy_names

if TYPE_CHECKING:
    from fracta_strategies.connections.mcp.client import MCPGatewayClient
    from fracta_strategies.context import StrategyContext
    from fracta_strategies.definition.binding import Binding
    from fracta_strategies.definition.contract import Contract
    from fracta_strategies.definition.discovery import discover
    from fracta_strategies.errors import FractaError, MCPGatewayConnectionError, MCPToolError
    from fracta_strategies.execution.api import run
    from fracta_strategies.execution.result import RunResult
    from fracta_strategies.findings import clause, conclude, query_clause, top_rows
    from fracta_strategies.scaffold.functions import profile, query
    from fracta_strategies.sigma_hunt import match_sigma_rules
    from fracta_strategies.strategy import Strategy, step
else:
    __getattr__ = lazy_names(__file__)

__all__ = [
    "Binding",
    "Contract",
    "FractaError",
    "MCPGatewayClient",
    "MCPGatewayConnectionError",
    "MCPToolError",
    "RunResult",
    "Strategy",
    "StrategyContext",
    "clause",
    "conclude",
    "discover",
    "match_sigma_rules",
    "profile",
    "query",
    "query_clause",
    "run",
    "step",
    "top_rows",
]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
