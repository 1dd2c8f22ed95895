"""Auto-resolve takes the one source that fits, and never guesses."""

import pytest

from fracta_platform.config.settings import DeclaredSource
from fracta_platform.knowledge.sources import GraphSource
from fracta_platform.strategies.resolver import UnresolvedError, match_source
from fracta_strategies import Contract

FIELDS = {"ip": "source_ip", "code": {"semantic": "outcome", "values": {"failure": ["4625"]}}}
COLUMNS = {"src": {"semantic": "source_ip"}, "result": {"semantic": "outcome"}, "user": {"optional": True}}
WRITTEN = GraphSource("notes", {"a": "source_ip", "b": "outcome"}, "wiki", "search")


def match(sources, written=(), advised=(), columns=COLUMNS, **contract):
    declared = {
        name: DeclaredSource(mcp_server=f"{name}-db", mcp_tool="q", fields=fields) for name, fields in sources.items()
    }
    requires = {"tables": {"t": {"columns": columns}}, "sources": list(advised)}
    return match_source(Contract(name="s", requires=requires, **contract), "t", declared, lambda: written)


def test_the_source_that_has_every_needed_tag_gives_the_binding():
    binding = match({"win": FIELDS, "dns": {"ip": "source_ip"}}).binding
    assert (binding.tool, binding.stager) == ("win-db.q", "fetch")
    assert {name: (each.path, each.values) for name, each in binding.field_map.items()} == {
        "src": ("ip", None),
        "result": ("code", {"failure": ["4625"]}),
    }


@pytest.mark.parametrize("narrowing", [{"pinned_backend": "b-db"}, {"pinned_backend": "b"}, {"advised": ["b", "c"]}])
def test_the_contract_chooses_among_sources(narrowing):
    assert match({"a": FIELDS, "b": FIELDS}, **narrowing).source == "b"


@pytest.mark.parametrize(
    ("sources", "more", "words"),
    [
        ({"a": FIELDS, "b": FIELDS}, {"written": [WRITTEN]}, "fits several sources: a, b"),
        ({"a": FIELDS | {"peer": "source_ip"}}, {}, "fits several fields of the source 'a': ip, peer"),
        ({"a": {"ip": "source_ip"}}, {}, "'a' has no field tagged outcome"),
        ({"a": FIELDS}, {"pinned_backend": "splunk"}, "on the pinned backend 'splunk'"),
        ({"a": FIELDS}, {"columns": COLUMNS | {"port": {}}}, "port have no semantic tag"),
    ],
)
def test_anything_but_one_fit_is_an_error_that_names_it(sources, more, words):
    with pytest.raises(UnresolvedError, match=words):
        match(sources, **more)


def test_what_an_agent_wrote_counts_only_where_nothing_declared_fits_and_is_never_fetched():
    assert match({"a": FIELDS}, [WRITTEN]).source == "a"
    assert match({}, [WRITTEN]).binding.stager == "agent"
