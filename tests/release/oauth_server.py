"""Just enough of a protected MCP server and its authorization server, on loopback, for one login."""

from contextlib import contextmanager

from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

from fracta_platform.config.settings import Config
from tests.support.projects import served
from tests.support.waiting import free_port

REFRESH_TOKEN = "synthetic-refresh-token"


@contextmanager
def running_oauth_server():
    """Gives the MCP server's URL. It accepts any code, and has no tools."""
    address = f"127.0.0.1:{free_port()}"
    origin = f"http://{address}"
    replies = {
        "/.well-known/oauth-protected-resource/mcp": {"resource": f"{origin}/mcp", "authorization_servers": [origin]},
        "/.well-known/oauth-authorization-server": {
            "issuer": origin,
            "authorization_endpoint": f"{origin}/authorize",
            "token_endpoint": f"{origin}/token",
            "registration_endpoint": f"{origin}/register",
            "response_types_supported": ["code"],
            "code_challenge_methods_supported": ["S256"],
        },
        "/register": {"client_id": "synthetic-client", "token_endpoint_auth_method": "none"},
        "/token": {"access_token": "synthetic-access-token", "token_type": "Bearer", "refresh_token": REFRESH_TOKEN},
    }
    routes = [Route(path, JSONResponse(reply)) for path, reply in replies.items()]
    with served(Starlette(routes=routes), Config(gateway={"listen": address}).gateway):
        yield f"{origin}/mcp"
