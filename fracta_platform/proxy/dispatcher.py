"""All that the gateway's endpoint serves: our tools and the backends', with every call audited.

A backend's result, or its protocol error, is passed on as it came, unless it is captured. A backend that fails to
answer is a tool error in words that the model can read.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import mcp_types
from mcp import MCPError
from mcp_types import INTERNAL_ERROR, REQUEST_TIMEOUT, CallToolResult

from fracta_platform.auth.roles import Caller
from fracta_platform.config.roles import Role
from fracta_platform.errors import ForbiddenError, UnavailableError
from fracta_platform.proxy.audit import Audit
from fracta_platform.proxy.pool import Backends, BackendTool
from fracta_platform.server.tools import Progress, Toolbox, failure, unknown_tool
from fracta_platform.store.audit import CallOutcome
from fracta_strategies.errors import FractaError, MCPToolError

Capture = Callable[[Caller, BackendTool, dict[str, Any], CallToolResult], Awaitable[CallToolResult]]
"""Gives the reply, or a small one in its place."""


class Dispatcher:
    def __init__(self, own: Toolbox, backends: Backends, audit: Audit, capture: Capture | None = None) -> None:
        self._capture = capture
        self._own = own
        self._backends = backends
        self._audit = audit

    def list_tools(self, caller: Caller) -> list[mcp_types.Tool]:
        offered = [tool.definition for tool in self._backends.offered()]
        if self._capture_for(caller):  # A client would reject a captured reply, which does not fit the schema.
            offered = [tool.model_copy(update={"output_schema": None}) for tool in offered]
        return [*self._own.list_tools(caller), *offered]

    def _capture_for(self, caller: Caller) -> Capture | None:
        return self._capture if caller.capture and caller.role is not Role.RUN else None

    def input_schema(self, name: str) -> Mapping[str, Any] | None:
        tool = self._backends.find(name)
        return tool.definition.input_schema if tool else self._own.input_schema(name)

    async def call_tool(
        self, caller: Caller, name: str, arguments: dict[str, Any], progress: Progress | None = None
    ) -> CallToolResult:
        with self._audit.call(caller, name) as entry:
            if own := self._own.by_name.get(name):
                entry.exists = True
                refusal = None if caller.role.covers(own.role) else CallOutcome.DENIED
                return entry.answered(await own.call(caller, arguments), refusal)
            if why := self._backends.withheld(name):
                message = f"{name} is {why} on this gateway. Only an operator can change that."
                return entry.answered(failure(ForbiddenError(message, code=f"tool_{why}")), CallOutcome.DENIED)
            try:
                if not (tool := await self._backends.resolve(name)):
                    return entry.answered(unknown_tool(name, self.list_tools(caller)), CallOutcome.UNKNOWN)
                entry.tool, entry.exists = tool.full_name, True
                result = entry.answered(await self._backends.call_tool(tool, arguments, progress))
                capture = self._capture_for(caller)
                return await capture(caller, tool, arguments, result) if capture else result
            except MCPToolError as error:
                if error.code != REQUEST_TIMEOUT:
                    raise MCPError(error.code or INTERNAL_ERROR, str(error)) from None
                return entry.answered(failure(UnavailableError(str(error), code="timeout")), CallOutcome.TIMEOUT)
            except FractaError as error:
                return entry.answered(failure(error), CallOutcome.UNAVAILABLE)
