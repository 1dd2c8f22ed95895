"""What every conversation pays before its first call."""

import re

import pytest

from fracta_platform.server.tools import INSTRUCTIONS
from fracta_strategies.host import size_of
from tests.support.gateway import running_gateway
from tests.support.projects import write_project

MAX_BYTES = 13_500


@pytest.fixture(scope="module")
def tools(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    with running_gateway(write_project(root, connections={"falkordb": {"url": f"unix://{root}/absent"}})) as gateway:
        return gateway.tools("author")


def test_an_authors_tool_list_is_small(tools):
    assert {"strategy_create", "graph_query", "fracta_merge", "help"} <= tools.keys()
    assert size_of({"tools": list(tools.values())}) <= MAX_BYTES


def test_the_instructions_teach_the_loop_in_a_few_lines():
    assert re.search(r"data_load.*\n.*data_query.*\n.*strategy_save", INSTRUCTIONS)
    assert len(INSTRUCTIONS) < 800
