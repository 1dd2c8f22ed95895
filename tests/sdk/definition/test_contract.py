import codecs

import pytest

from fracta_strategies.definition.files import parse_binding, parse_contract
from fracta_strategies.errors import DefinitionError


def read(text):
    return parse_contract(text if isinstance(text, bytes) else text.encode(), "contract.yaml")


def errors_in(text):
    with pytest.raises(DefinitionError) as raised:
        read(text)
    return [str(problem) for problem in raised.value.problems]


def test_a_name_is_enough():
    contract, warnings = read("name: a")
    assert (contract.name, contract.version, contract.params, warnings) == ("a", "1", {}, ())


@pytest.mark.parametrize(
    "written", ["1.10", "012345670123", "NO", "22:30", "2024-01-01", "1e3", "True", "0x1F", "1_000"]
)
def test_text_stays_as_written(written):
    contract, _ = read(f"name: a\nversion: {written}\ntags: [{written}]\nparams: {{p: {{default: {written}}}}}")
    assert (contract.version, contract.tags, contract.params["p"].default) == (written, [written], written)


def test_a_key_that_yaml_would_take_for_a_boolean_is_text():
    assert list(read("name: a\nparams: {on: {}, no: {}, 7: {}}")[0].params) == ["on", "no", "7"]


def test_a_key_given_twice_is_an_error_with_both_lines():
    assert "lines 2 and 4" in errors_in("name: a\nparams:\n  x: {}\nparams:\n  y: {}")[0]


def test_merges_load_and_own_keys_win():
    contract, _ = read("name: a\nparams:\n  x: &base {type: int, default: 1}\n  y: {<<: *base, default: 2}")
    assert (contract.params["y"].type, contract.params["y"].default) == ("int", 2)


def test_an_unknown_key_is_a_warning_with_the_nearest_known_one():
    _, [warning] = read("name: a\nparams:\n  x:\n    defualt: 1")
    assert (warning.line, warning.severity) == (4, "warning")
    assert "Did you mean 'default'?" in warning.message


def test_all_errors_come_at_once_each_at_its_line():
    found = errors_in("description: x\nparams:\n  a: {type: integer}\n  b: {type: int, default: 1.5}\ntags: 3")
    assert [fault.split(": ")[0] for fault in found] == [f"contract.yaml:{line}" for line in (1, 3, 4, 5)]
    assert "name is missing" in found[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "name is missing"),
        ("- a", "expected a mapping"),
        ("name: ../x", "expected a name"),
        ("name: a\nrequires: {tables: {../x: {}}}", "expected a name"),
        ("name: a\nrequires: {tables: {t: {}, T: {}}}", "letter case"),
        ("name: a\nparams:\n\tx: {}", "spaces, not tabs"),
        ("name: !!python/object/apply:os.getcwd []", "expected text"),
        ("name: a\ndescription: caf\xe9".encode("latin-1"), "Save the file as UTF-8"),
        ("name: a\nparams: {p: {type: int, min: 2, max: 1}}", "above max"),
        ("name: a\nparams: {p: {choices: [x], default: y}}", "expected one of x"),
        ("name: a\nparams: {p: {min: 1}}", "apply to an int or a float"),
        ("name: a\nrequires: {tables: {t: {columns: {c: {}, C: {}}}}}", "requires.tables.t.columns: 'c' and 'C'"),
        ("name: a\ndescription: !secret x", "reads as a YAML tag"),
        ("name: a\n<<: 1", "takes a mapping"),
        ("name: a\ndescription: {{x}}", "A template needs quotes"),
    ],
)
def test_a_bad_contract_is_refused_with_its_cause(text, cause):
    assert cause in errors_in(text)[0]


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + "name: é\n".encode(),
        "name: é\r\n".encode(),
        "name: é\n".encode("utf-16"),
        "---\nname: é\n...\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert read(saved)[0].name == "é"


def laughs():
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}'] * 10)}]" for n in range(1, 12)]
    return "\n".join(["name: a", "k0: &k0 x", *levels])


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("name: a\n#" + "x" * 2**20, "1 MB"),
        (laughs(), "100,000 nodes"),
        ("[" * 150 + "]" * 150, "100 levels"),
        ("&a [*a]", "100 levels"),
    ],
    ids=["size", "aliases", "depth", "loop"],
)
def test_a_file_past_a_limit_is_refused_by_that_limit(text, limit):
    assert limit in errors_in(text)[0]


def test_a_binding_leaves_other_keys_to_the_strategy_but_notices_a_misspelt_one():
    assert not parse_binding(b"source_bindings: {}\nthresholds: {a: 1}", "binding.yaml").warnings
    assert "source_bindings" in str(parse_binding(b"source_binding: {}", "binding.yaml").warnings[0])
