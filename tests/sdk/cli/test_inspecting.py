"""list, describe, validate and schema: what they tell, and that none runs a strategy's code."""

import json
from pathlib import Path

import pytest
import yaml

from fracta_strategies.definition.discovery import LIBRARY
from tests.support.small_strategies import EVENTS, write_class, write_step

DESCRIBED = "description: Counts.\ntags: [hunt]\n"
TWO_STEPS = """
    @step("Count")
    def counts(self, ctx): ...
    @step("Report")
    def report(self, ctx, counts): ...
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("strategies").mkdir()
    return Path("strategies")


def reported_errors(cli, *arguments):
    problems = cli("validate", *arguments, "--json").json()["problems"]
    return [(Path(problem["file"]).name, problem["line"], problem["message"]) for problem in problems]


@pytest.mark.parametrize("command", [["list"], ["describe", "probe"], ["validate"], ["catalogue"]], ids=lambda c: c[0])
def test_no_code_of_a_strategy_is_run(cli, root, command):
    touch = "open('ran', 'w').close()\n"
    write_class(root, TWO_STEPS, DESCRIBED, top=f"{touch}import helper", files={"helper.py": touch})
    assert cli(*command).code == 0
    assert not Path("ran").exists()
    assert cli("run", "probe").code == 0
    assert Path("ran").exists()


def test_list_reports_a_broken_strategy_and_still_shows_the_others(cli, root):
    write_class(root, TWO_STEPS, DESCRIBED + EVENTS, name="good")
    write_step(root, "pass", "params: [", name="bad-contract")
    write_step(root, "return (", name="bad-code")
    listed = cli("list", "--strategies", root, "--json").json()
    assert [(each["name"], each["tables"], each["dag"]["known"]) for each in listed["strategies"]] == [
        ("bad-code", [], False),
        ("good", ["events"], True),
    ]
    assert [Path(problem["file"]).parts[1:] for problem in listed["problems"]] == [
        ("bad-contract", "contract.yaml"),
        ("bad-code", "strategy.py"),
    ]
    shown = cli("list")
    assert "good" in shown.out
    assert "beacon-hunt" in shown.out
    assert "strategy.py:6: SyntaxError" in shown.err


def test_describe_gives_the_contract_and_the_dag(cli, root):
    write_class(root, TWO_STEPS, f"{DESCRIBED}{EVENTS}\nparams: {{who: {{required: true}}}}")
    described = cli("describe", "probe", "--json").json()
    assert described["params"] == {"who": {"type": "str", "required": True}}
    assert described["requires"]["tables"]["events"]["columns"] == {
        "user": {"type": "VARCHAR"},
        "n": {"type": "BIGINT"},
    }
    assert described["dag"] == {
        "known": True,
        "steps": [
            {"name": "counts", "title": "Count", "depends": []},
            {"name": "report", "title": "Report", "depends": ["counts"]},
        ],
        "result": "report",
    }
    assert "fracta-strategies run probe -p who=VALUE --table events=PATH" in cli("describe", "probe").out


@pytest.mark.parametrize("command", [["list"], ["describe", "probe"], ["validate"]], ids=lambda c: c[0])
def test_a_dag_that_cannot_be_known_is_said_to_be_so(cli, root, command):
    write_class(root, "@step(str(1))\ndef only(self, ctx): ...", DESCRIBED)
    shown = cli(*command)
    assert shown.code == 0
    assert "cannot be known without running" in shown.out


@pytest.mark.parametrize("command", [["list"], ["describe", "probe"]], ids=lambda c: c[0])
def test_escapes_and_markup_in_a_contract_are_shown_and_not_obeyed(cli, root, command):
    write_class(root, TWO_STEPS, 'description: "\\e[2J [red]x[/red]"')
    assert "\\x1b[2J [red]x[/red]" in cli(*command).out


def test_validate_finds_the_problems_of_every_file_at_once(cli, root):
    contract = "requires:\n  tables:\n    events:\n      columns:\n        n: {type: BIGNUMBER}\nparms: {}\n"
    binding = """source_bindings:
  events:
    mcp_tool: search
    mcp_args: {query: "{{who}}"}
    response_adapter: tabular
    field_map: {m: count}
  evnts: {}
"""
    files = {"binding.yaml": binding, "helper.py": "\ndef (", "tests/a.yaml": "params: {}\n"}
    write_class(root, TWO_STEPS.replace("ctx, counts", "ctx, count"), contract, top="import nothere", files=files)
    expected = [
        ("binding.yaml", 4, "{{who}} names no param"),
        ("binding.yaml", 5, "tabular"),
        ("binding.yaml", 6, "events.m is not in the contract"),
        ("binding.yaml", 7, "Did you mean 'events'?"),
        ("contract.yaml", 1, "description is missing"),
        ("contract.yaml", 1, "tags is missing"),
        ("contract.yaml", 6, "'BIGNUMBER' is not a DuckDB type"),
        ("contract.yaml", 7, "Did you mean 'params'?"),
        ("helper.py", 2, "SyntaxError"),
        ("strategy.py", 2, "'nothere' is not installed"),
        ("strategy.py", 7, "Did you mean 'counts'?"),
        ("a.yaml", 1, "expects nothing"),
    ]
    found = reported_errors(cli)
    assert [fault[:2] for fault in found] == [fault[:2] for fault in expected]
    assert [fault for fault, (*_, words) in zip(found, expected, strict=True) if words not in fault[2]] == []
    shown = cli("validate")
    assert shown.code == 1
    assert f"{root / 'probe' / 'helper.py'}:2: SyntaxError" in shown.out


def test_a_contract_that_cannot_be_read_hides_no_error_in_the_code(cli, root):
    write_step(root, "return (", "tags: [")
    assert [name for name, *_ in reported_errors(cli, "probe")] == ["contract.yaml", "strategy.py"]


def test_a_warning_fails_only_under_strict(cli, root):
    write_step(root, "pass", DESCRIBED + "verison: 2")
    assert (cli("validate").code, cli("validate", "--strict").code) == (0, 1)


def test_several_last_steps_are_a_warning_that_names_the_one_with_the_result(cli, root):
    write_class(root, TWO_STEPS.replace(", counts", ""), DESCRIBED)
    ((_, line, message),) = reported_errors(cli)
    assert line == 7
    assert "the result is the value of 'report'" in message


def test_two_strategies_of_one_name_fail_validation(cli, root):
    for folder in "ab":
        write_step(root / folder, "pass", DESCRIBED)
    assert "is also used by" in reported_errors(cli)[0][2]


def test_a_path_may_be_a_folder_a_strategy_a_file_in_one_or_a_name(cli, root, monkeypatch):
    directory = write_step(root / "hunt", "pass", DESCRIBED)
    for path in (root, directory, directory / "contract.yaml", "probe"):
        assert cli("validate", path, "--json").json() == {"valid": True, "checked": [str(directory)], "problems": []}
    monkeypatch.chdir(directory)
    assert cli("validate", "--json").json()["checked"] == ["."]


@pytest.mark.parametrize("path", [[], ["no/such/folder"], ["nameless"]], ids=str)
def test_validating_nothing_does_not_pass(cli, root, path):
    assert cli("validate", *path).code == 2


def test_the_library_and_its_template_have_no_faults(cli):
    assert reported_errors(cli, LIBRARY, LIBRARY / "_example", "--strict") == []


@pytest.mark.parametrize(
    ("kind", "pattern", "wrong"),
    [
        ("contract", "contract.yaml", {"name": "x", "params": {"p": {"type": "text"}}}),
        ("binding", "binding.yaml", {"source_bindings": {"t": {"max_row": 5}}}),
        ("case", "security/**/tests/*.yaml", {"tables": {"t": [5]}}),
        ("log-type", "_log_types/*.yaml", {"name": "x", "signature": ["a"], "match": "true", "events": {"x": {}}}),
    ],
)
def test_a_schema_takes_the_librarys_files_and_refuses_a_wrong_one(cli, kind, pattern, wrong):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads(cli("schema", kind).out)
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    files = list(LIBRARY.rglob(pattern))
    assert files
    for path in files:
        validator.validate(json.loads(json.dumps(yaml.safe_load(path.read_text()), default=str)))
    assert not validator.is_valid(wrong)
