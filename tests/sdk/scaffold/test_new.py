"""`new` gives a strategy that runs, validates and passes its case."""

import pytest

from fracta_strategies import discover


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def is_sound(cli, name):
    return [cli(*command).code for command in (["run", name], ["test"], ["validate", "--strict"])] == [0, 0, 0]


@pytest.mark.parametrize("name", ["noisy-hosts", "2fa", "strategy", "_hidden"])
def test_a_new_strategy_is_sound(cli, name):
    assert cli("new", name).code == 0
    assert is_sound(cli, name)


def test_the_contract_is_drafted_from_every_row_of_the_file(cli, tmp_path):
    rows = [f"2024-01-01T00:00:00Z,{'ab'[n % 2]},{n},x,y," for n in range(200)] + ["2024-01-01T00:00:00Z,a,-,x,y,5"]
    (tmp_path / "log.csv").write_text("\n".join(['ts,Source IP,port,a.b,a_b,"it\'s """"""" ', *rows]))

    done = cli("new", "busy", "--from-file", "select=log.csv")

    assert "rows of your file" in done.err
    columns = discover().find("busy").contract.requires.tables["select"].columns
    assert {name: (each.type, each.optional) for name, each in columns.items()} == {
        "ts": ("TIMESTAMP", False),
        "source_ip": ("VARCHAR", False),
        "port": ("VARCHAR", False),
        "a_b_2": ("VARCHAR", False),
        "a_b": ("VARCHAR", False),
        "it_s": ("BIGINT", True),
    }
    assert is_sound(cli, "busy")
    result = cli("run", "busy", "--table", "select=log.csv", "--json").json()["result"]
    assert result["top"] == [{"source_ip": "a", "events": 101}, {"source_ip": "b", "events": 100}]


@pytest.mark.parametrize("file", ["cloudtrail/stratus_attack.jsonl.gz", "zeek/zat_dns.log", "ecs/nginx_access.json"])
def test_a_draft_runs_on_the_public_log_that_it_came_from(cli, data, file):
    assert cli("new", "draft", "--from-file", f"log={data / file}").code == 0
    assert cli("run", "draft", "--table", f"log={data / file}").code == 0


@pytest.mark.parametrize(
    "arguments", [["first"], ["../out"], ["b", "--from-file", "t=nothere.csv"], ["b", "--from-file", "t=empty.csv"]]
)
def test_a_refusal_changes_nothing(cli, tmp_path, arguments):
    (tmp_path / "empty.csv").write_text("a,b\n")
    cli("new", "first")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    assert cli("new", *arguments).code == 2
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before
