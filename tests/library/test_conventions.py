"""What the manual promises of every shipped strategy."""

import random
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from tests.library.running import answer
from tests.support.library_fixtures import FIXTURES, LIBRARY, fixtures

FOLDERS = sorted(path.parent for path in LIBRARY.glob("security/*/*/contract.yaml"))
CONTRACTS = {folder: yaml.safe_load((folder / "contract.yaml").read_text()) for folder in FOLDERS}
LOOSE = {
    "login-brute-force": {"min_failures": 1},
    "impossible-travel": {"max_speed_kmh": 1},
    "beacon-hunt": {"min_connections": 3},
    "beacon-triage": {"min_connections": 3},
    "dns-anomaly-hunt": {"min_subdomains": 1},
    "process-tree": {"match": "exe"},
}
TWINS = 4
NAMES = ("src_ip", "user", "principal", "hostname", "process_guid", "parent_process_guid", "query_name")


def tables_of(folder):
    return {path.stem: pq.read_table(path) for path in (LIBRARY / folder / "fixtures").iterdir()}


def with_ties(table):
    """The same story several times over, told of other hosts and users, so that every count is tied."""
    rows = table.to_pylist()
    twins = [row | {name: f"{row[name]}{n}" for name in NAMES if row.get(name)} for n in range(TWINS) for row in rows]
    return pa.Table.from_pylist(twins, table.schema)


def shuffled(table, seed):
    return table.take(random.Random(seed).sample(range(len(table)), len(table)))


@pytest.mark.parametrize("folder", FIXTURES)
def test_six_orders_of_tied_rows_give_one_answer_within_the_limit(folder, tmp_path):
    name = CONTRACTS[LIBRARY / folder]["name"]
    tables = {key: with_ties(table) for key, table in tables_of(folder).items()}
    answers = []
    for seed in range(6):
        for key, table in tables.items():
            pq.write_table(shuffled(table, seed), tmp_path / f"{key}.parquet", row_group_size=len(table) // 3)
        files = {key: tmp_path / f"{key}.parquet" for key in tables}
        answers.append(answer(name, {"limit": 3, **LOOSE.get(name, {})}, **files))

    assert all(each == answers[0] for each in answers)
    lists = {key: value for key, value in answers[0].items() if isinstance(value, list) and value}
    assert all(len(rows) == min(3, answers[0][f"{key}_total"]) for key, rows in lists.items())
    assert any(answers[0][f"{key}_total"] > 3 for key in lists)


@pytest.mark.parametrize("folder", FIXTURES)
def test_empty_tables_and_tables_of_nulls_give_no_findings(folder):
    name = CONTRACTS[LIBRARY / folder]["name"]
    for count in (0, 60):
        blank = {
            key: pa.table([pa.nulls(count, field.type) for field in table.schema], table.schema)
            for key, table in tables_of(folder).items()
        }
        found = answer(name, **blank)

        assert [key for key, value in found.items() if isinstance(value, list) and value and key != "skipped"] == []
        assert (found["verdict"], found["severity"]) == ("inconclusive", None)
        assert found["summary"].startswith("Could not judge ")


def test_the_fixtures_are_what_their_seed_gives():
    assert [path for path, table in fixtures() if not pq.read_table(path).equals(table)] == []


def test_each_has_a_readme_a_limit_a_hit_and_a_miss_and_no_binding():
    assert len(FOLDERS) == 11
    for folder, contract in CONTRACTS.items():
        assert all((folder / file).exists() for file in ("README.md", "tests/hit.yaml", "tests/miss.yaml")), folder
        assert not (folder / "binding.yaml").exists()
        assert (contract["params"]["limit"]["default"], contract["tags"][0]) == (20, folder.parent.name)


def test_the_manual_lists_every_strategy():
    page = (LIBRARY.parent / "docs/library.md").read_text()

    assert all(f"| `{contract['name']}` |" in page for contract in CONTRACTS.values())


def test_each_reads_events_and_says_how_to_get_behind_a_finding():
    for contract in CONTRACTS.values():
        assert "behind a finding" in contract["description"]
        for table in contract["requires"].get("tables", {}).values():
            assert table.get("events") or table["sigma"]
            assert not any("aliases" in column for column in table.get("columns", {}).values())


@pytest.mark.parametrize("folder", FIXTURES)
def test_each_result_starts_with_a_verdict_and_one_sentence(folder):
    found = answer(CONTRACTS[LIBRARY / folder]["name"], **tables_of(folder))

    assert list(found)[:3] == ["verdict", "severity", "summary"]
    assert re.fullmatch(r"Found \d[^\n{}]{10,400}\.", found["summary"])


def test_a_strategy_stages_the_columns_of_those_that_it_calls():
    tables = {contract["name"]: contract["requires"].get("tables") for contract in CONTRACTS.values()}

    for called in ("beacon-hunt", "dns-conn-correlate"):
        for name, table in tables[called].items():
            assert table["columns"].items() <= tables["beacon-triage"][name]["columns"].items()
