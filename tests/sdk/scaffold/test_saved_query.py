"""A saved query's binding fetches exactly as the query did."""

from datetime import UTC, datetime

import pytest

from fracta_strategies.definition.binding import SourceBinding
from fracta_strategies.definition.contract import Table
from fracta_strategies.definition.files import BINDING, parse_binding
from fracta_strategies.definition.presets import find_preset, preset_names
from fracta_strategies.execution.query import QueryDefinition
from fracta_strategies.scaffold import saved_query

QUERY = QueryDefinition(sql="FROM t", params={}, tables={"t": Table(columns={"n": {}})})
PRESET_TOOLS = [(name, tool) for name in preset_names() for tool in find_preset(name).tools]


@pytest.fixture
def saved(monkeypatch):
    def save(binding):
        files = saved_query.strategy_files("q", QUERY, datetime.now(UTC), bindings={"t": binding})
        return parse_binding(files[BINDING].encode(), BINDING).binding.source_bindings["t"]

    monkeypatch.setattr(saved_query, "first_case", lambda *_: {"tables": {}})  # It is slow, and needs no binding.
    return save


@pytest.mark.parametrize(
    "keys",
    [
        {"row_cap": []},
        {"pagination": {"mode": "page", "first_page": 1}},
        {"preset": "opensearch", "pagination": None},
        {"preset": "opensearch", "items_path": None, "response_adapter": None},
        {"preset": "opensearch", "pagination": {"limit_param": None}},
    ],
)
def test_a_default_that_was_chosen_is_kept(saved, keys):
    binding = SourceBinding(mcp_tool="logs.SearchIndexTool", **keys)
    assert saved(binding).model_dump() == binding.model_dump()


def test_every_presets_keys_are_kept(saved):
    for name, tool in PRESET_TOOLS:
        binding = SourceBinding(preset=name, mcp_tool=tool, pagination=None, job=None)
        assert saved(binding).model_dump() == binding.model_dump(), (name, tool)
