"""What a connection needs to know of OAuth: its failures in our words, and the tokens that must not be shown."""

import json
import shlex
from collections import deque
from typing import Any

import httpx2
from mcp.client.oauth import AuthorizationRequiredError, OAuthError, OAuthUnavailableError

from fracta_strategies.connections.mcp.call_errors import CallNotDeliveredError, LoginRequiredError
from fracta_strategies.connections.mcp.servers import SHORTEST_SECRET
from fracta_strategies.util.text import clip

# A reply can only quote the token of its own request, which is among the last few.
_REMEMBERED_TOKENS = 8
_MAX_SCOPES = 10

# The library's own messages for these name its Python arguments.
_REASONS = {
    "insecure_server_url": "OAuth needs an https URL, except on loopback",
    "resource_mismatch": "its OAuth metadata is for another URL. If that is expected, set remote.auth.resource",
    "pkce_not_advertised": "its authorization server does not list PKCE. If it has it, set remote.auth.assume_pkce",
}


def describe_oauth_error(error: OAuthError) -> str:
    """Without the server's own description, which may quote a refresh token."""
    return _REASONS.get(error.reason) or str(error).rstrip(".")


def oauth_failure(label: str, error: OAuthError) -> CallNotDeliveredError:
    if not isinstance(error, AuthorizationRequiredError):
        message = f"{label} could not be authorized: {clip(describe_oauth_error(error), 500)}."
        transient = isinstance(error, OAuthUnavailableError)
        return CallNotDeliveredError(message, category="transient" if transient else "permanent")
    if error.reason == "insufficient_scope":
        scopes = error.challenge.scopes[:_MAX_SCOPES] if error.challenge else ()
        flags = "".join(f" --scope {shlex.quote(clip(scope, 200))}" for scope in scopes)
        return LoginRequiredError(f"{label} needs a login with more scopes for this call.", flags)
    return LoginRequiredError(f"{label} needs a login: the last one has expired or was revoked.")


class SentTokens:
    """The access tokens that a connection has sent. Some servers quote them, in errors or in debugging tools."""

    def __init__(self) -> None:
        self._tokens = deque[str](maxlen=_REMEMBERED_TOKENS)

    async def remember(self, request: httpx2.Request) -> None:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if len(token) >= SHORTEST_SECRET and token not in self._tokens:
            self._tokens.append(token)

    def masked(self, text: str) -> str:
        for token in self._tokens:
            text = text.replace(token, "***")
        return text

    def masked_result(self, result: dict[str, Any]) -> dict[str, Any]:
        if not self._tokens:
            return result
        text = json.dumps(result)
        masked = self.masked(text)
        return result if masked == text else dict(json.loads(masked))
