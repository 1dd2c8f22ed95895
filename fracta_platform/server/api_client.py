"""A client of a service's routes under /api/v1: for the command line, and for one service to ask another."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx2

from fracta_platform.errors import UnavailableError, error_for, operator_hint

_CONNECT_SECONDS = 10
_REPLY_SECONDS = 660  # promoting runs a strategy's cases, and spawning runs the project's setup command


class ApiClient:
    """Paths are relative to /api/v1. A query value of None is left out. A refusal is raised as its `PlatformError`."""

    def __init__(self, url: str, token: str, service: str = "control plane") -> None:
        self._service = service
        self._url = url.rstrip("/")
        self._token = token

    @property
    def url(self) -> str:
        return self._url

    def get(self, path: str, **query: Any) -> Any:
        return self._json("GET", path, query)

    def post(self, path: str, body: Any = None) -> Any:
        return self._json("POST", path, {}, body)

    def delete(self, path: str, **query: Any) -> Any:
        return self._json("DELETE", path, query)

    def lines(self, path: str, **query: Any) -> Iterator[str]:
        """The lines of a reply, as they come."""
        with self._reply("GET", path, query) as reply:
            yield from reply.iter_lines()

    def _json(self, method: str, path: str, query: dict[str, Any], body: Any = None) -> Any:
        with self._reply(method, path, query, body) as reply:
            if not reply.read():
                return None
            if not _is_json(reply):
                raise UnavailableError(f"{self._url} did not answer with JSON. Is it a fracta {self._service}?")
            return reply.json()

    @contextmanager
    def _reply(self, method: str, path: str, query: dict[str, Any], body: Any = None) -> Iterator[httpx2.Response]:
        try:
            url = httpx2.URL(self._url)
            with httpx2.stream(
                method,
                f"{self._url}/api/v1/{path.lstrip('/')}",
                params={name: value for name, value in query.items() if value is not None} or None,
                json=body,
                headers={"Authorization": f"Bearer {self._token}"},
                timeout=httpx2.Timeout(_REPLY_SECONDS, connect=_CONNECT_SECONDS),
                trust_env=url.host not in ("127.0.0.1", "localhost", "::1"),
                verify=url.scheme != "http",  # loading the certificates takes longer than most requests
            ) as reply:
                if not reply.is_success:
                    raise error_for(reply.status_code, self._error_body(reply))
                yield reply
        except (httpx2.TransportError, httpx2.InvalidURL) as error:
            raise UnavailableError(
                f"the {self._service} at {self._url} did not answer ({error or 'timed out'}).",
                hint=operator_hint("See `fracta status`."),
            ) from None

    def _error_body(self, reply: httpx2.Response) -> dict[str, Any]:
        reply.read()
        body = reply.json() if _is_json(reply) else None
        if isinstance(body, dict) and "error" in body:
            return body
        status = f"{reply.status_code} {reply.reason_phrase}"
        return {"error": f"{self._url} answered {status}. Is it a fracta {self._service}?"}


def _is_json(reply: httpx2.Response) -> bool:
    return bool(reply.headers.get("content-type", "").startswith("application/json"))


def segment(name: str) -> str:
    """A user's text as one segment of a path."""
    return quote(name, safe="").replace(".", "%2E")
