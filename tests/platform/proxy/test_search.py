import pytest

from fracta_platform.apps.gateway import Extension
from tests.platform.proxy.conftest import gateway_over
from tests.support.scripted_server import scripted

TOOLS = ["search_logs", "searchAlerts", "list_alerts", "delete_alerts", *(f"get_{n}" for n in range(12))]
SOURCES = {
    "dns": {"mcp_server": "siem", "mcp_tool": "search_logs", "fields": {"src": "source_ip", "query": "domain"}},
    "alerts": {"mcp_server": "siem", "mcp_tool": "list_alerts", "fields": {"ip": "source_ip"}},
    "purges": {"mcp_server": "siem", "mcp_tool": "delete_alerts", "fields": {"ip": "source_ip"}},
}


async def tools_of_strategy(name):
    return ["siem.search_logs", "siem.delete_alerts"]


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    root = tmp_path_factory.mktemp("search")
    siem = {"local": scripted(root / "siem", {name: {} for name in TOOLS}), "tool_policy": {"deny": ["delete*"]}}
    extension = Extension(tools_of_strategy=tools_of_strategy)
    with gateway_over(root, {"siem": siem}, lambda _: extension, sources=SOURCES) as gateway:
        gateway.await_backends()
        yield gateway


@pytest.mark.parametrize(
    ("arguments", "found"),
    [
        ({"query": "Search alert"}, ["searchAlerts", "list_alerts", "search_logs"]),
        ({"query": "delete"}, []),
        ({"semantic": "source_ip"}, ["list_alerts", "search_logs"]),
        ({"semantic": "source_ip", "query": "logs"}, ["search_logs"]),
        ({"source": "alerts"}, ["list_alerts"]),
        ({"strategy": "beacons"}, ["search_logs"]),
    ],
)
def test_the_best_fit_comes_first_and_a_denied_tool_never(gateway, arguments, found):
    assert [tool["name"] for tool in gateway.json("search_tool", arguments)["tools"]] == [
        f"siem.{name}" for name in found
    ]


def test_ten_are_shown_with_the_number_that_fit(gateway):
    answer = gateway.json("search_tool", {"query": "get"})
    assert (len(answer["tools"]), answer["total"]) == (10, 12)


def test_a_search_for_nothing_or_for_an_unknown_name_says_what_to_give(gateway):
    assert "Give a query" in gateway.error("search_tool")
    assert "Did you mean 'source_ip'?" in gateway.error("search_tool", {"semantic": "sourceip"})
    assert "Declared: alerts, dns, purges." in gateway.error("search_tool", {"source": "zeek"})
