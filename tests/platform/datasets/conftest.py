"""One gateway and one runner for all of these tests, in front of a synthetic shop."""

import itertools

import pytest

from fracta_platform.auth.tokens import create_token
from fracta_platform.config.roles import Role
from tests.support.projects import write_project
from tests.support.runner import running_strategies
from tests.support.scripted_server import scripted
from tests.support.shop_server import shop

ORDERS = 2500
LONG = "x" * 70_000

_names = itertools.count()


@pytest.fixture(scope="package")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    (root / "logs").mkdir()
    (root / "logs/logins.csv").write_text("user,when,n\nada,01/02/2026,1\nada,03/02/2026,2\nbob,04/02/2026,x\n")
    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    odd = {"fails": {"fail": LONG}, "picture": {"result": {"content": [{"type": "text", "text": LONG}, image]}}}
    odd["says_failed"] = {"json": {"status": "error", "message": LONG}}
    odd["logons"] = {"json": [{"who": {"at": "192.0.2.7"}, "code": 4625}] * 40}
    outcome = {"semantic": "login_outcome", "values": {"failure": [4625], "success": [4624]}}
    logons = {"mcp_tool": "odd.logons", "fields": {"who.at": "source_ip", "code": outcome}}
    paging = {"mode": "offset", "page_size": 200}
    source = {"mcp_server": "shop", "mcp_tool": "list_customers", "items_path": "customers", "pagination": paging}
    return write_project(
        root,
        mcp_servers={
            "servers": {"shop": {"local": shop(root / "shop", ORDERS)}, "odd": {"local": scripted(root / "odd", odd)}}
        },
        strategy={"data_dirs": ["logs"], "pool_size": 2, "gateway_access": True},
        sources={"people": {**source, "description": "Who buys", "fields": {"name": "person"}}, "logons": logons},
        connections={"falkordb": {"enabled": False}},
    )


@pytest.fixture(scope="package")
def gateway(project):
    with running_strategies(project) as running:
        running.await_backends()
        yield running


@pytest.fixture
def new_token(gateway):
    return lambda role="author", **more: create_token(gateway.store, f"person-{next(_names)}", Role(role), **more)


@pytest.fixture
def me(new_token):
    return new_token()


@pytest.fixture
def load(gateway, me):
    return lambda table, who=me: gateway.json("data_load", {"table": table}, who)


@pytest.fixture
def query(gateway, me):
    def ask(sql, who=me, params=None, **tables):
        return gateway.json("data_query", {"sql": sql, "tables": tables, "params": params}, who)

    return ask
