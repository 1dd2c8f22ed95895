"""`run --record`."""

from importlib.util import find_spec

import pytest

from tests.sdk.staging.fetching import write_strategy
from tests.support.scripted_server import scripted, write_mcp_config
from tests.support.small_strategies import EVENTS, write_step

CODE = """
from fracta_strategies import Strategy, step

class Sum(Strategy):
    @step("Sum")
    def total(self, ctx):
        return {"sum": ctx.rows("SELECT sum(n) AS n FROM events")[0]["n"], "owner": ctx.mcp.call_tool("logs.owner", {})}
"""


@pytest.mark.skipif(not find_spec("mcp"), reason="needs the mcp extra")
def test_a_recording_keeps_fetched_tables_and_the_calls_of_steps(cli, tmp_path):
    strategy = write_strategy(tmp_path / "s", code=CODE)
    server = scripted(tmp_path / "server", {"search": {"json": [{"n": 1}, {"n": 2}]}, "owner": {"json": {"id": "007"}}})
    config = write_mcp_config(tmp_path / "mcp.json", logs=server)

    assert cli("run", strategy, "--mcp-config", config, "--record", strategy / "tests/live.yaml").code == 0

    config.unlink()
    assert sorted(path.name for path in (strategy / "tests").iterdir()) == ["live.events.parquet", "live.yaml"]
    assert cli("test", strategy).code == 0
    (strategy / "strategy.py").write_text(CODE.replace("sum(n)", "max(n)"))
    assert "result.sum: expected 3, got 2" in cli("test", strategy).out


def test_a_case_that_someone_wrote_is_never_replaced(cli, tmp_path):
    strategy = write_step(tmp_path, "return 1", files={"tests/mine.yaml": "expect: 1"})
    assert cli("run", strategy, "--record", strategy / "tests/mine.yaml").code == 2
    assert (strategy / "tests/mine.yaml").read_text() == "expect: 1"


def test_a_failed_run_records_nothing(cli, tmp_path):
    strategy = write_step(tmp_path, "return 1 // 0", EVENTS, files={"fixtures/events.csv": "user,n\na,1\n"})
    assert cli("run", strategy, "--record", strategy / "tests/live.yaml").code == 1
    assert not (strategy / "tests").exists()


@pytest.mark.parametrize(
    ("body", "options", "code", "cause"),
    [
        ("return 1", ["live.txt"], 2, "takes a .yaml file"),
        ("return 1", ["live.yaml", "--until", "only"], 2, "cannot go with --until"),
        ("return {}", ["live.yaml"], 1, "the result is empty"),
    ],
)
def test_a_run_that_cannot_be_a_case_records_nothing(cli, tmp_path, body, options, code, cause):
    strategy = write_step(tmp_path, body)
    printed = cli("run", strategy, "--json", "--record", strategy / "tests" / options[0], *options[1:])
    assert (printed.code, cause in printed.out, (strategy / "tests").exists()) == (code, True, False)


def test_a_recording_that_does_not_repeat_is_reported(cli, tmp_path):
    strategy = write_step(tmp_path, "return __import__('uuid').uuid4().hex")
    printed = cli("run", strategy, "--json", "--record", strategy / "tests/live.yaml")
    assert (printed.code, "was recorded, but fails" in printed.out) == (1, True)
