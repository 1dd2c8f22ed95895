"""A real gateway on loopback, in a thread of the test's own process."""

import json
from contextlib import asynccontextmanager, contextmanager
from functools import cached_property

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from fracta_platform.apps.gateway import EXTENSIONS, GatewayApp
from fracta_platform.auth import tokens
from fracta_platform.config.roles import Role
from fracta_platform.store.database import open_store
from fracta_strategies.connections.mcp.gateway import GatewayCaller
from tests.support.http_client import plain_client
from tests.support.projects import served
from tests.support.waiting import PATIENCE, eventually


class RunningGateway:
    """`who` is a role's name, for this project's own token of that role, or else a token."""

    def __init__(self, project, store, app):
        self.project, self.store, self.app = project, store, app
        self.url = project.gateway_url
        self.backends = app.gateway.backends
        self._tokens = {}

    def token(self, who="operator"):
        if who in list(Role) and who not in self._tokens:
            self._tokens[who] = tokens.local_token(self.project, self.store, Role(who))
        return self._tokens.get(who, who)

    def headers(self, who="operator"):
        return {"Authorization": f"Bearer {self.token(who)}"}

    @cached_property
    def http(self):
        """A client that sends no token unless given `headers=gateway.headers(who)`."""
        return plain_client(base_url=self.url)

    def tools(self, who="operator"):
        return {tool["name"]: tool for tool in GatewayCaller(self.url, self.token(who)).list_tools()}

    def call(self, tool, arguments=None, who="operator"):
        """The `ToolReply`, whether it is an error or not."""
        return GatewayCaller(self.url, self.token(who)).call(tool, arguments or {}, PATIENCE)

    def text(self, tool, arguments=None, who="operator"):
        """The text of a call that must succeed."""
        reply = self.call(tool, arguments, who)
        assert not reply.is_error, reply.content
        return reply.content[0]["text"]

    def json(self, tool, arguments=None, who="operator"):
        return json.loads(self.text(tool, arguments, who))

    def error(self, tool, arguments=None, who="operator"):
        """The text of a call that must fail."""
        reply = self.call(tool, arguments, who)
        assert reply.is_error, reply.content
        return reply.content[0]["text"]

    def await_backends(self, *names):
        """Wait until these, or all, are ready."""
        eventually(lambda: all(self.backends.states().get(name) == "ready" for name in names or self.backends.states()))


@asynccontextmanager
async def official_client(url, token, mode="auto"):
    """The mcp library's client. In `legacy` mode it speaks the versions that begin with a handshake."""
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=PATIENCE, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


@contextmanager
def running_gateway(project, extensions=EXTENSIONS):
    with open_store(project) as store:
        gateway = RunningGateway(project, store, GatewayApp(project, store, extensions))
        with served(gateway.app, project.config.gateway), gateway.http:
            yield gateway
