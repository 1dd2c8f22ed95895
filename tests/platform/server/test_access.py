"""Every tool and every route, against no token, a revoked token and each role.

The tables below are the rule. A tool or a route that is not in them fails a test, so none is added without a decision.
"""

import re
from contextlib import ExitStack

import httpx2
import pytest
from fastapi.openapi.utils import get_openapi

from fracta_platform.apps.control_plane import build_app
from fracta_platform.auth import tokens
from fracta_platform.config.roles import Role
from fracta_platform.server.routing import Services
from fracta_strategies.connections.mcp.gateway import GatewayCaller
from tests.support.projects import served, write_project
from tests.support.runner import running_strategies
from tests.support.scripted_server import scripted
from tests.support.waiting import PATIENCE

ROLES = ["run", "agent", "author", "operator"]
RUN, AGENT, AUTHOR, OPERATOR = (set(ROLES[rank:]) for rank in range(4))
ONLY_RUN = {"run"}


def table(*groups):
    return {name.strip(): roles for roles, names in groups for name in names.split(",")}


SWARM_TOOLS = table(
    (AGENT, "fracta_spawn, fracta_list, fracta_peek, fracta_logs, fracta_say, fracta_kill"),
    (AGENT, "fracta_send, fracta_inbox, fracta_set_intent"),
    (AUTHOR, "fracta_merge"),
)
TOOLS = {
    "control plane": SWARM_TOOLS,
    "gateway": SWARM_TOOLS
    | table(
        (RUN, "logs.search"),
        (AGENT, "search_tool, strategy_list, strategy_describe, strategy_resolve, strategy_match, help"),
        (AGENT, "strategy_run, strategy_stage, strategy_stage_status, strategy_result"),
        (AGENT, "graph_query, graph_update, graph_schema, graph_neighbors, graph_path"),
        (AGENT, "data_list, data_load, data_query, data_scan"),
        (AUTHOR, "strategy_create, strategy_save"),
        (OPERATOR, "strategy_promote"),
    ),
}
REVIEW = "GET strategies/x, GET strategies/x/diff, GET strategies/x/archive, POST strategies/x/remove"
ROUTES = {
    "control plane": table(
        (AGENT, "GET agents, POST agents, GET agents/x, DELETE agents/x, POST agents/x/say, GET agents/x/diff"),
        (AGENT, "GET agents/x/peek, GET agents/x/logs, GET agents/x/events, GET agents/x/watch"),
        (AGENT, "POST messages, POST inbox, GET inbox/read, POST intent, POST graph/query"),
        (AGENT, "GET strategies, GET strategies/x/history, GET runs, GET runs/x"),
        (AGENT, "POST console/links"),
        (AUTHOR, "POST agents/x/merge"),
        (OPERATOR, "GET tokens, POST tokens, DELETE tokens/x, GET audit, GET graph/export, POST graph/import"),
        (OPERATOR, "GET graph/history, POST graph/undo"),
        (OPERATOR, "GET registry/servers, POST registry/servers, DELETE registry/servers/x"),
        (OPERATOR, "POST registry/servers/x/login, POST registry/servers/x/login/callback"),
        (OPERATOR, "DELETE registry/servers/x/login"),
        (OPERATOR, "GET registry/status, POST registry/tools"),
        (OPERATOR, "POST strategies/x/promote, POST strategies/x/deprecate, POST strategies/x/restore"),
        (OPERATOR, REVIEW),
    ),
    "gateway": table(
        (ONLY_RUN, "POST run/calls, GET run/rows, POST run/graph"),
        (ONLY_RUN, "GET run/datasets/x, POST run/datasets, PUT run/datasets/x"),
        (AGENT, "GET /metrics, GET strategies, GET data, GET datasets/x, DELETE datasets/x"),
        (OPERATOR, "POST backends/x/login, POST backends/x/login/callback, DELETE backends/x/login"),
        (OPERATOR, "GET backends, POST strategies/x/promote, POST strategies/x/test"),
        (OPERATOR, REVIEW),
    ),
}
SERVICES = pytest.mark.parametrize("service", ["gateway", "control plane"])


class RunningServices:
    def __init__(self, gateway, control_plane_url):
        self.gateway, self.urls = gateway, {"gateway": gateway.url, "control plane": control_plane_url}
        store = gateway.store
        self.tokens = {role: tokens.create_token(store, f"an-{role}", Role(role)) for role in ROLES[1:]}
        self.tokens["revoked"] = tokens.create_token(store, "gone", Role.OPERATOR)
        tokens.revoke_token(store, "gone")
        starter = tokens.authenticate(store, self.tokens["operator"])
        with store.write() as db:
            self.tokens["run"] = tokens.mint_run_token(db, starter, "session", store.now() + 3600)

    def request(self, service, route, who, body=None, **headers):
        method, path = route.split()
        url = self.urls[service] + (path if path.startswith("/") else f"/api/v1/{path}")
        headers |= {"Authorization": f"Bearer {self.tokens[who]}"} if who else {}
        return self.gateway.http.request(method, url, headers=headers, json=body)

    def tools(self, service, who):
        return GatewayCaller(self.urls[service], self.tokens[who])

    def routes(self, service):
        if service == "gateway":
            document = get_openapi(title="gateway", version="0", routes=self.gateway.app.routes.routes)
        else:
            document = self.request(service, "GET /openapi.json", "agent").json()
        return {
            f"{method.upper()} {re.sub('{.*?}', 'x', path).removeprefix('/api/v1/')}"
            for path, methods in document["paths"].items()
            for method in methods
        }


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    servers = {"logs": {"local": scripted(root / "logs", {"search": {"json": []}})}}
    project = write_project(root, mcp_servers={"servers": servers}, strategy={"library": False, "pool_size": 1})
    with ExitStack() as stack:
        gateway = stack.enter_context(running_strategies(project))
        url = stack.enter_context(served(build_app(Services(project, gateway.store)), project.config.control_plane_api))
        gateway.await_backends("logs")
        yield RunningServices(gateway, url)


@SERVICES
def test_the_table_names_every_route(services, service):
    assert services.routes(service) == set(ROUTES[service])


@SERVICES
@pytest.mark.parametrize("who", [None, "revoked"])
def test_without_a_valid_token_only_the_probes_answer(services, service, who):
    others = ["POST /mcp", "GET /mcp", "POST /agents/x/mcp", "GET /openapi.json", "GET /nowhere", "GET /healthz/x"]
    replies = {route: services.request(service, route, who) for route in [*ROUTES[service], *others]}
    assert {route: reply.status_code for route, reply in replies.items()} == dict.fromkeys(replies, 401)
    for tool in TOOLS[service]:
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool}}
        reply = services.request(service, "POST /mcp", who, call)
        assert (reply.status_code, reply.json()["code"]) == (401, "unauthorized")
    assert [services.request(service, f"GET {probe}", who).status_code for probe in ("/healthz", "/readyz")] == [
        200,
        200,
    ]


@SERVICES
@pytest.mark.parametrize("role", ROLES)
def test_a_route_lets_in_its_roles_and_no_others(services, service, role):
    """The requests name nothing that exists, so those that get in are answered with some other refusal."""
    codes = {route: services.request(service, route, role).status_code for route in ROUTES[service]}
    assert {route for route, code in codes.items() if code in (401, 403)} == {
        route for route, roles in ROUTES[service].items() if role not in roles
    }
    assert 500 not in codes.values()


@SERVICES
@pytest.mark.parametrize("role", ROLES)
def test_a_role_is_listed_and_may_call_its_tools_and_no_others(services, service, role):
    allowed, caller = {tool for tool, roles in TOOLS[service].items() if role in roles}, services.tools(service, role)
    assert {tool["name"] for tool in caller.list_tools()} == allowed
    replies = {tool: caller.call(tool, {"no_such_argument": 1}, PATIENCE) for tool in TOOLS[service]}
    refused = {tool for tool, reply in replies.items() if f"this token has the {role} role" in str(reply.content)}
    assert refused == TOOLS[service].keys() - allowed


@SERVICES
@pytest.mark.parametrize(
    ("header", "code"),
    [
        ({"Host": "other.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:3000"}, 200),
    ],
)
def test_a_request_from_another_site_is_refused_even_with_a_token(services, service, header, code):
    assert services.request(service, "GET strategies", "operator", **header).status_code == code


def test_a_body_that_is_not_json_is_an_error_in_json(services):
    headers = {"Authorization": f"Bearer {services.tokens['operator']}", "Content-Type": "application/json"}
    reply = httpx2.post(
        f"{services.urls['control plane']}/api/v1/tokens", content=b"{", headers=headers, trust_env=False
    )
    assert (reply.status_code, reply.json()["code"]) == (400, "bad_request")
