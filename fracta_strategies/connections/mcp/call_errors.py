"""Limits and errors of a tool call, shared by direct calls and calls through the gateway."""

from fracta_strategies.errors import MCPGatewayConnectionError, MCPToolError

MAX_REPLY_BYTES = 64 * 1024 * 1024
# An error may reach an LLM, and a server's may hold a whole reply.
MAX_MESSAGE_CHARACTERS = 2000

# JSON-RPC error codes, repeated here because importing them from mcp costs a second.
REQUEST_TIMEOUT = -32001
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603


class CallNotDeliveredError(MCPGatewayConnectionError):
    """The call never reached the tool, so it is safe to repeat."""


class LoginRequiredError(CallNotDeliveredError):
    """The server wants an OAuth login. `flags` are what `fracta registry login` needs besides the server's name."""

    code = "login_required"

    def __init__(self, message: str, flags: str = "") -> None:
        hint = "Only a gateway can log in: use `fracta registry import`, `fracta registry login` and then --gateway."
        super().__init__(message, category="permanent", hint=hint)
        self.flags = flags


def timed_out(tool: str, seconds: float) -> MCPToolError:
    return MCPToolError(f"{tool} timed out: no answer within {seconds:g}s.", REQUEST_TIMEOUT)


def reply_too_large(sender: str) -> MCPToolError:
    error = MCPToolError(f"{sender} sent a reply over the limit of 64 MB.", INTERNAL_ERROR)
    error.hint = "Ask for less at a time (pagination.page_size)."
    return error
