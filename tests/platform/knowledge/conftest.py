import uuid

import pytest

from fracta_strategies.connections.graph.embedded import embedded_server
from fracta_strategies.connections.graph.opener import open_graph
from tests.platform.knowledge.gateways import graph_gateway
from tests.support.graphs import skip_without_falkordb
from tests.support.projects import write_project
from tests.support.waiting import PATIENCE


@pytest.fixture(scope="package")
def graph_url(tmp_path_factory):
    skip_without_falkordb()
    with embedded_server(tmp_path_factory.mktemp("graph")) as url:
        yield url


@pytest.fixture(autouse=True)
def patient_gateway(monkeypatch):
    """On a busy machine it would otherwise go on without what the graph has yet to tell it."""
    monkeypatch.setattr("fracta_platform.knowledge.sources.SOURCES_WAIT_SECONDS", PATIENCE)
    monkeypatch.setattr("fracta_platform.knowledge.inventory_sync.MAX_WAIT_SECONDS", PATIENCE)


@pytest.fixture
def settings():
    """More sections of fracta.yaml."""
    return {}


@pytest.fixture
def project(tmp_path, graph_url, settings):
    falkordb = {"url": graph_url, "graph_name": uuid.uuid4().hex}
    return write_project(tmp_path / "project", **{"connections": {"falkordb": falkordb}, **settings})


@pytest.fixture
def graph(project, graph_url):
    with open_graph(graph_url, project.config.connections.falkordb.graph_name) as opened:
        yield opened


@pytest.fixture
def gateway(project, store):
    with graph_gateway(project) as running:
        yield running
