"""`sigma-hunt` from end to end, on synthetic rules and records."""

import csv
import json
import re
import sys
import zipfile

import pytest

from fracta_strategies import run
from fracta_strategies.cli.app import main
from fracta_strategies.staging.sigma.wide_json import MAX_LONE_KEYS
from tests.library.running import answer, outcome
from tests.sdk.sigma.hunting import rule
from tests.support.commands import command_line
from tests.support.small_strategies import write_step

WINDOWS = {"product": "windows"}


def event(number=1, **fields):
    when = f"2025-03-14 09:00:{number:02}"
    known = {"EventID": 1, "Channel": "Microsoft-Windows-Sysmon/Operational", "Computer": "ws1", "UtcTime": when}
    return known | {"EventRecordID": number} | fields


def write_events(path, *events):
    path.write_text("".join(json.dumps(each) + "\n" for each in events))
    return path


def rows(*texts):
    return [{"path": f"{number}.yml", "text": text} for number, text in enumerate(texts)]


def keywords(*words):
    return rule({"words": list(words), "condition": "words"}, logsource=WINDOWS)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache/fracta/sigma-rules.json"


@pytest.mark.parametrize(
    ("selection", "hit", "miss"),
    [
        ("ProcessId: 7", {"ProcessID": 7}, {"ProcessId": 8}),
        ("ThreatName: x", {"Threat Name": "X"}, {"Threat Name": "y"}),
        ("Data: b", {"Data": ["a", "b"]}, {"Data": "a b"}),
        ("Data|startswith: '[System'", {"Data": "[System.Convert]"}, {"Data": ["System"]}),
        ("a.b.c: x", {"A": [{"b": {"c": "y"}}, {"B": [{"C": "x"}]}]}, {"A": [{"c": "x"}]}),
        ("a.b: x", {"a": '{"b": "x"}'}, {"a": "x"}),
        ("Signed: 'true'", {"Signed": True}, {"Signed": False}),
        ("User: ''", {"User": ""}, {"User": None}),
        ("User: '-'", {"User": "-"}, {}),
        ("Big: 18446744073709551615", {"Big": 2**64 - 1}, {"Big": 2**64 - 2}),
        ("""'a"; DROP --''': x""", {"a\"; DROP --'": "x"}, {"a": "x"}),
    ],
)
def test_fields(selection, hit, miss, tmp_path):
    events = write_events(tmp_path / "e.jsonl", event(1, **miss), event(2, **hit))
    [finding] = answer("sigma-hunt", events=events, rules=rows(rule(selection, logsource=WINDOWS)))["findings"]

    assert (finding["matches"], finding["examples"][0]["row"]) == (1, 2)


def test_keys_that_differ_only_in_case_are_one_field_however_many(tmp_path):
    names = [f"Key{number}" for number in range(MAX_LONE_KEYS + 2)]
    spellings = [dict.fromkeys(map(spell, names), "x") for spell in (str, str.lower, str.upper)]
    events = write_events(tmp_path / "e.jsonl", *(event(at, **each) for at, each in enumerate([*spellings, {}])))
    selection = {"selection": dict.fromkeys(names, "x"), "condition": "selection"}
    [finding] = answer("sigma-hunt", events=events, rules=rows(rule(selection, logsource=WINDOWS)))["findings"]

    assert finding["matches"] == 3


@pytest.mark.parametrize("written", [r"C:\\Tools\\Kiwi", r"c:\u005ctools\u005c\u006biwi", r"C:\\\u0054ools\\kiwi"])
def test_keywords_see_values_as_they_are_and_no_keys(written, tmp_path):
    events = write_events(tmp_path / "e.jsonl", event(1, **{"c:\\tools\\kiwi": 1}), event(2, a=[{"b": "VALUE"}]))
    events.write_text(events.read_text().replace("VALUE", written))
    [finding] = answer("sigma-hunt", events=events, rules=rows(keywords("c:\\tools\\kiwi")))["findings"]

    assert (finding["matches"], finding["examples"][0]["row"]) == (1, 2)


def test_keywords_that_are_in_no_record_are_evaluated_and_exclude_nothing():
    detection = {"selection": {"Image": "a"}, "words": ["evil"], "condition": "selection and not words"}
    rules = rows(keywords("evil"), rule(detection, logsource=WINDOWS, title="Filtered"))
    found = answer("sigma-hunt", events=[event(1, Image="a"), event(2, Image="b")], rules=rules)

    assert [(each["title"], each["matches"], "absent_fields" in each) for each in found["findings"]] == [
        ("Filtered", 1, False)
    ]
    assert found["coverage"]["evaluated"] == 2


def test_files_of_several_formats_with_a_copy(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    write_events(logs / "a.jsonl", event(1, Image="a"), event(2, Image="evil 2"))
    with (logs / "b.csv").open("w") as file:
        csv.writer(file).writerows(
            [event(Image=""), event(2, Image="evil 2").values(), event(3, Image="evil 3").values()]
        )
    done = outcome("sigma-hunt", events=logs, rules=rows(keywords("evil")))
    [finding] = done["result"]["findings"]

    assert [(each["file"][-5:], each["row"]) for each in finding["examples"]] == [("jsonl", 2), ("b.csv", 2)]
    assert (finding["first_time"], done["receipt"]["tables"]["events"]["duplicates"]) == ("2025-03-14T09:00:02Z", 1)


def test_an_example_names_its_own_file_among_many_small_ones(tmp_path):
    (logs := tmp_path / "logs").mkdir()
    for number in range(25):
        records = [event(2 * number + row, Image=f"file {number} row {row}") for row in (1, 2) if number != 11]
        (logs / f"{number:02}.json").write_text(json.dumps({"Records": records}))
    [finding] = answer("sigma-hunt", events=logs, rules=rows(keywords("file 12 row")))["findings"]

    assert [(each["file"][-7:], each["row"]) for each in finding["examples"]] == [("12.json", 1), ("12.json", 2)]


def test_a_broken_record_is_an_error_or_makes_the_run_partial(tmp_path):
    events = write_events(tmp_path / "e.jsonl", event(1), event(2), [1])
    tables = {"events": events, "rules": rows(keywords("evil"))}
    kept = run("sigma-hunt", tables=tables, on_invalid="nullify")

    assert run("sigma-hunt", tables=tables).structured_error["code"] == "invalid_record"
    assert (kept.partial, kept.result["verdict"], kept.result["events"]) == (True, "inconclusive", 2)


@pytest.mark.parametrize(
    ("events", "params", "verdict"),
    [
        ([event(Image="a")], {}, "clear"),
        ([event()], {}, "inconclusive"),
        ([event(Image="a"), {"unknown": "log"}], {}, "inconclusive"),
        ([], {}, "inconclusive"),
        ([event(Image="evil")], {"min_level": "high"}, "inconclusive"),
        ([event(Image="evil")], {"min_level": "high", "rule": "test"}, "findings"),
    ],
)
def test_the_verdict(events, params, verdict, tmp_path):
    rules = rows(rule("Image: evil", logsource=WINDOWS))

    assert answer("sigma-hunt", params, events=write_events(tmp_path / "e", *events), rules=rules)["verdict"] == verdict


@pytest.mark.parametrize("packed", [False, True])
def test_a_rule_file_that_cannot_be_read_is_listed_and_stops_no_other(packed, tmp_path):
    files = {
        "readme-note.yml": rule("Image: evil", logsource=WINDOWS).encode("utf-8-sig"),
        "deep/wide.YAML": keywords("evil").replace("\n", "\r\n").encode("utf-16"),
        "latin.yml": b"title: caf\xe9",
        "broken.yml": b"title: [",
        "logo.png": b"\x89PNG\0\0",
    }
    with zipfile.ZipFile(tmp_path / "rules.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
        archive.extractall(tmp_path / "rules")
    found = answer("sigma-hunt", events=[event(Image="evil")], rules=tmp_path / ("rules.zip" if packed else "rules"))

    assert found["findings_total"] == 2
    listed = found["coverage"]["unsupported_rules"]
    assert sorted(each["path"].rpartition("/")[2] for each in listed) == ["broken.yml", "latin.yml"]


def test_a_folder_with_no_rule_is_an_error(tmp_path):
    write_events(tmp_path / "e.jsonl", event())

    assert "holds no .yml or .yaml file" in outcome("sigma-hunt", events=tmp_path, rules=tmp_path)["error"]


def test_without_the_extra_the_error_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "sigma", None)

    assert "fracta-strategies[sigma]" in outcome("sigma-hunt", events=[event()], rules=rows(keywords("a")))["error"]


def test_the_cache_is_used_and_a_damaged_one_is_replaced(cache, monkeypatch):
    tables = {"events": [event(Image="evil")], "rules": rows(keywords("evil"))}
    first, saved = answer("sigma-hunt", **tables), cache.read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr("fracta_strategies.sigma.parser.parse_file")
        assert answer("sigma-hunt", **tables) == first

    cache.write_bytes(saved.replace(b"evil", b"good"))
    assert answer("sigma-hunt", **tables) == first
    assert cache.read_bytes() == saved


def test_a_binding_gives_a_field_another_path(tmp_path):
    (binding := tmp_path / "binding.yaml").write_text("source_bindings: {events: {field_map: {Image: exe.path}}}")
    tables = {"events": [event(exe={"path": "evil"})], "rules": rows(rule("Image: evil", logsource=WINDOWS))}

    assert run("sigma-hunt", tables=tables, binding=binding).result["findings_total"] == 1


def test_the_terminal_shows_every_example_of_one_rule(tmp_path, capfd):
    events = write_events(tmp_path / "e.jsonl", *(event(at, CommandLine=f"tool-{at}.exe") for at in range(9)))
    (rules := tmp_path / "r.yml").write_text(rule("CommandLine|contains: tool", logsource=WINDOWS))
    printed = command_line(main, capfd)(
        "run", "sigma-hunt", "--table", f"events={events}", "--table", f"rules={rules}", "-p", "rule=Test"
    )

    assert re.findall(r"fields.CommandLine: tool-(\d)", printed.out) == list("012345678")


def test_a_zeek_boolean_matches_in_both_spellings(tmp_path):
    header = "#separator \\x09\n#path\tdns\n#fields\tts\tid.orig_h\tquery\trejected\n#types\ttime\taddr\tstring\tbool\n"
    (events := tmp_path / "dns.log").write_text(header + "1\t10.0.0.1\ta\tF\n2\t10.0.0.1\tb\tT\n")
    rules = rows(*(rule(f"rejected: '{word}'", logsource={"category": "dns"}) for word in ("true", "T")))
    findings = answer("sigma-hunt", events=events, rules=rules)["findings"]

    assert [[example["row"] for example in each["examples"]] for each in findings] == [[2], [2]]


def test_another_strategy_can_call_it(tmp_path):
    contract = "requires: {tables: {events: {}, rules: {sigma: rules, columns: {path: {}, text: {}}}}}"
    strategy = write_step(tmp_path, "return ctx.run_strategy('sigma-hunt')['findings_total']", contract)
    (rules := tmp_path / "rule.txt").write_text(keywords("evil"))

    assert run(strategy, tables={"events": [event(Image="evil")], "rules": rules}).result == 1


def test_a_key_that_is_an_object_only_in_late_records(tmp_path, monkeypatch):
    monkeypatch.setattr("fracta_strategies.staging.formats.json_lines.SAMPLED_RECORDS", 1)
    events = write_events(tmp_path / "e.jsonl", event(1, a="x"), event(2, a={"b": "x"}))
    [finding] = answer("sigma-hunt", events=events, rules=rows(rule("a.b: x", logsource=WINDOWS)))["findings"]

    assert [example["row"] for example in finding["examples"]] == [2]
