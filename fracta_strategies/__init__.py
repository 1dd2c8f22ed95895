"""Count, join and rank log rows in DuckDB, and hand back a small answer with a receipt.

The names in `__all__` are the whole public API. Each is imported on first use, so importing the package is free.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fracta_strategies.connections.mcp.client import MCPGatewayClient
    from fracta_strategies.context import StrategyContext
    from fracta_strategies.definition.binding import Binding
    from fracta_strategies.definition.contract import Contract
    from fracta_strategies.definition.discovery import discover
    from fracta_strategies.errors import FractaError, MCPGatewayConnectionError, MCPToolError
    from fracta_strategies.execution.api import run
    from fracta_strategies.execution.result import RunResult
    from fracta_strategies.strategy import Strategy, step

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
    "discover",
    "run",
    "step",
]

_MODULES = {
    "Binding": "definition.binding",
    "Contract": "definition.contract",
    "FractaError": "errors",
    "MCPGatewayClient": "connections.mcp.client",
    "MCPGatewayConnectionError": "errors",
    "MCPToolError": "errors",
    "RunResult": "execution.result",
    "Strategy": "strategy",
    "StrategyContext": "context",
    "discover": "definition.discovery",
    "run": "execution.api",
    "step": "strategy",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
