"""Capture: a backend's large reply becomes a dataset. Whenever that fails, the caller gets the reply as it came."""

import logging
from dataclasses import dataclass
from typing import Any

from mcp_types import CallToolResult, TextContent

from fracta_platform.auth.roles import Caller
from fracta_platform.datasets.queries import QueryService
from fracta_platform.datasets.references import ReferenceResolver
from fracta_platform.proxy.pool import BackendTool
from fracta_platform.server.direct_calls import json_bytes
from fracta_platform.server.tools import MAX_REPLY_BYTES, reply
from fracta_strategies.errors import FractaError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReplyCapture:
    references: ReferenceResolver
    queries: QueryService
    threshold: int

    async def __call__(
        self, caller: Caller, tool: BackendTool, arguments: dict[str, Any], result: CallToolResult
    ) -> CallToolResult:
        if result.is_error or not self._is_large_text(result):
            return result
        sent = json_bytes(
            result.model_dump(by_alias=True, include={"content", "structured_content"}, exclude_none=True)
        )
        try:
            table = self.references.of_reply(tool, arguments, sent.decode())
            answer = await self.queries.capture(caller, table)
        except FractaError as error:
            answer = {"error": error.message}
        if "dataset" in answer:
            return reply(answer, MAX_REPLY_BYTES)
        logger.info("a reply of %s was not captured: %s", tool.full_name, answer.get("error", "it took too long"))
        return result

    def _is_large_text(self, result: CallToolResult) -> bool:
        texts = [block.text for block in result.content if isinstance(block, TextContent)]
        if len(texts) < len(result.content):
            return False
        if sum(len(text.encode(errors="replace")) for text in texts) > self.threshold:
            return True
        return result.structured_content is not None and len(json_bytes(result.structured_content)) > self.threshold
