import uuid

import pytest

from fracta_strategies.connections.graph.embedded import embedded_server
from fracta_strategies.connections.graph.opener import open_graph
from tests.platform.knowledge.gateways import graph_gateway
from tests.support.graphs import skip_without_falkordb
from tests.support.projects import write_project


@pytest.fixture(scope="package")
def graph_url(tmp_path_factory):
    skip_without_falkordb()
    with embedded_server(tmp_path_factory.mktemp("graph")) as url:
        yield url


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
