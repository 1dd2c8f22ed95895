"""The presets for ClickHouse and CloudWatch, against the real servers. Each runs with loopback as its only network."""

from contextlib import closing

import pytest

from fracta_strategies.connections.mcp.configured_tools import ConfiguredTools
from fracta_strategies.connections.mcp.servers import LocalServer
from tests.integration.fetch import cloudwatch_on_moto
from tests.sdk.staging.fetching import Tool, numbers_of, rows_of, run_with, write_strategy

ROWS = 25_000
NUMBERS = f"(SELECT toInt64(number) AS n, intDiv(n, 7) AS tied FROM numbers({ROWS}))"
CHDB = {"CHDB_ENABLED": "true", "CLICKHOUSE_ENABLED": "false", "FASTMCP_CHECK_FOR_UPDATES": "off"}
MOTO = {
    "AWS_ENDPOINT_URL": f"http://127.0.0.1:{cloudwatch_on_moto.PORT}",
    "AWS_ACCESS_KEY_ID": "synthetic",
    "AWS_SECRET_ACCESS_KEY": "synthetic",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
}


def isolated(name, folder, variables, *command):
    """In a network namespace of its own, with no environment but `variables`."""
    settings = [f"{key}={value}" for key, value in ({"HOME": folder} | variables).items()]
    script = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec env -i "$@"'
    arguments = ["--map-root-user", "--net", "sh", "-c", script, "sh", *settings, *map(str, command)]
    return LocalServer(name, "unshare", tuple(arguments), cwd=str(folder))


@pytest.fixture(scope="module")
def servers(tools, tmp_path_factory):
    if not (tools / "preset-servers" / "installed").exists():
        pytest.skip("The MCP servers are not installed: run .ci/tools/preset-servers.sh")
    home, installed = tmp_path_factory.mktemp("home"), tools / "preset-servers"
    clickhouse = isolated("clickhouse", home, CHDB, installed / "clickhouse/bin/mcp-clickhouse")
    python = installed / "cloudwatch/bin/python"
    cloudwatch = isolated("cloudwatch", home, MOTO, python, "-I", cloudwatch_on_moto.__file__)
    with closing(ConfiguredTools({"clickhouse": clickhouse, "cloudwatch": cloudwatch}, None)) as started:
        yield started


@pytest.fixture
def clickhouse(servers, tmp_path):
    def fetch(query, values=None, **more):
        binding = {"preset": "clickhouse", "mcp_server": "clickhouse", "mcp_tool": "run_chdb_select_query"}
        strategy = write_strategy(tmp_path, mcp_args={"query": query}, timeout="2m", max_rows=10**5, **binding, **more)
        return run_with(servers, strategy, values)

    return fetch


@pytest.fixture
def cloudwatch(servers, tmp_path):
    """Gives the result, and the tools that were called."""

    def fetch(page_size=10_000, **arguments):
        asked = {"log_group_names": [cloudwatch_on_moto.GROUP], "start_time": "now-1h"}
        asked |= {"query_string": "fields @timestamp, @message"} | arguments
        binding = {"preset": "cloudwatch", "mcp_server": "cloudwatch", "mcp_tool": None, "mcp_args": asked}
        more = {"field_map": {"n": "@message"}, "timeout": "2m", "pagination": {"page_size": page_size}}
        called, spy = [], Tool(None)
        spy.call = lambda name, *rest: called.append(name) or servers.call(name, *rest)
        return run_with(spy, write_strategy(tmp_path, **binding, **more)), called

    return fetch


@pytest.mark.parametrize(
    ("ending", "paging"),
    [
        ("ORDER BY n LIMIT {{page.limit}} OFFSET {{page.offset}}", {"mode": "offset"}),
        (
            "WHERE tied > {{page.key|sql:clickhouse}} ORDER BY tied LIMIT {{page.limit}}",
            {"mode": "keyset", "key_path": "tied", "first_key": -1},
        ),
    ],
)
def test_clickhouse_gives_each_row_once_when_paged_inside_the_sql(clickhouse, ending, paging):
    result = clickhouse(f"SELECT * FROM {NUMBERS} {ending}", pagination=paging | {"page_size": 4000})
    assert (sorted(numbers_of(result)), result.partial) == (list(range(ROWS)), False)


def test_a_param_with_a_quote_and_a_backslash_stays_a_value(clickhouse):
    value = "CORP\\o'neil\\' OR 1 --\\"
    result = clickhouse("SELECT {{p|sql:clickhouse}} AS v", {"p": value}, params={"p": {}}, columns={"v": "VARCHAR"})
    assert rows_of(result) == [{"v": value}]


def test_a_query_that_clickhouse_refuses_fails_the_run(clickhouse):
    assert "nothere" in clickhouse("SELECT n FROM nothere").error


def test_a_cloudwatch_query_gives_its_rows(cloudwatch):
    result, called = cloudwatch()
    assert (sorted(numbers_of(result)), result.partial, len(called)) == (list(range(250)), False, 1)


def test_cloudwatch_is_fetched_in_time_slices_above_its_limit(cloudwatch):
    result, called = cloudwatch(page_size=100)
    assert (sorted(numbers_of(result)), result.partial) == (list(range(250)), False)
    assert len(called) > 3


def test_a_missing_log_group_fails_the_run(cloudwatch):
    assert "ResourceNotFoundException" in cloudwatch(log_group_names=["/nothere"])[0].error


def test_a_time_out_is_polled_to_its_end(cloudwatch):
    result, called = cloudwatch(max_timeout=0)
    assert (sorted(numbers_of(result)), result.partial) == (list(range(250)), False)
    assert called == ["cloudwatch.execute_log_insights_query", "cloudwatch.get_logs_insight_query_results"]
