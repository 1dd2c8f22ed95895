from contextlib import ExitStack, contextmanager

import pytest

from fracta_platform.apps.gateway import monitoring
from tests.support.gateway import running_gateway
from tests.support.projects import write_project


@contextmanager
def gateway_over(root, servers, *extensions, **config):
    """A gateway with these backends, and none of the platform's other parts."""
    project = write_project(root, mcp_servers={"servers": servers}, **config)
    with running_gateway(project, [monitoring, *extensions]) as gateway:
        yield gateway


@pytest.fixture
def start(tmp_path):
    with ExitStack() as stack:
        yield lambda *given, **config: stack.enter_context(gateway_over(tmp_path / "project", *given, **config))
