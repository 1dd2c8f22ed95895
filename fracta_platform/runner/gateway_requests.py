"""A run's HTTP requests to its gateway, made with the run's own token."""

import json
from dataclasses import dataclass
from http import HTTPStatus
from typing import BinaryIO

from fracta_platform.errors import error_for
from fracta_platform.runner.link import Link
from fracta_platform.runner.task_messages import BaseTask
from fracta_strategies.errors import MCPGatewayConnectionError
from fracta_strategies.host import GatewayCaller, http_request

GATEWAY_SECONDS = 120.0  # It may have to wait for its runner to start again, or queue a graph query and then run it.


@dataclass(frozen=True)
class GatewayRequests:
    task: BaseTask
    link: Link

    def tools(self) -> GatewayCaller:
        return GatewayCaller(f"{self.task.gateway_url}/mcp", self.task.token, connect=self.link.connect)

    def send(self, method: str, path: str, body: bytes | BinaryIO | None = None) -> bytes:
        url = self.task.gateway_url + path
        headers = {"Authorization": f"Bearer {self.task.token}", "Content-Type": "application/json"}
        try:
            response = http_request(method, url, GATEWAY_SECONDS, headers=headers, body=body, connect=self.link.connect)
            if response.status == HTTPStatus.OK:
                return response.body
            refusal = error_for(response.status, json.loads(response.body))
        except (OSError, ValueError) as error:
            raise MCPGatewayConnectionError(f"The run cannot reach its gateway ({type(error).__name__}).") from None
        refusal.category = "transient" if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "permanent"
        raise refusal
