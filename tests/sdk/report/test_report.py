import base64
import hashlib
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fracta_strategies.errors import UsageError
from fracta_strategies.report import render_report, run_view, scan_view, write_report
from tests.sdk.report.pages import MARKUP, Page, page_of, run_of, sigma_hunt

LIBRARY = Path(__file__).parents[3] / "strategies"
PARAMS = {"blast-radius": ["-p", "start=ws-23"], "indicator-enrich": ["-p", "indicators=203.0.113.50"]}


def in_order(text, *parts):
    positions = [text.index(part) for part in parts]
    return positions == sorted(positions)


@pytest.mark.parametrize(
    "name", sorted(path.parent.name.replace("_", "-") for path in LIBRARY.glob("security/*/*/contract.yaml"))
)
def test_each_shipped_strategy_has_a_report(cli, name):
    run = json.loads(cli("run", name, *PARAMS.get(name, []), "--json").out)
    page = page_of(run)
    page.assert_inert()
    for rows in run["result"].values():
        for row in rows if isinstance(rows, list) else []:
            for value in row.values() if isinstance(row, dict) else [row]:
                if type(value) in (int, float) or (isinstance(value, str) and not value.endswith("Z")):
                    assert " ".join(str(value).split()) in page.text


def test_partial_comes_first_then_the_verdict_the_findings_and_the_receipt():
    page = page_of(sigma_hunt(), command="fracta-strategies run sigma-hunt")
    assert in_order(
        page.text, "run is partial", "4 lines", "Verdict", "3 listed, total 41", "LSASS", "Receipt", "run sigma-hunt"
    )
    assert "rundll32 comsvcs.dll" in page.text
    assert "ps_script 160" in page.text


def test_the_receipt_is_in_words():
    text = page_of(sigma_hunt()).text
    assert "6,026 rows from evidence/ws-23.zip (4.2 MB). Recognised as sysmon (6,000), windows_security (26)." in text
    assert "Left out 1,200 records of other kinds of event. 1 duplicate of" in text
    assert "Assumed Times with no year are in 2025." in text
    assert "Sandbox landlock 6 seccomp yes" in text


def test_a_receipt_member_with_no_wording_is_still_shown():
    receipt = {"novel": "first", "tables": {"t": {"rows": 0, "newer": "second", "stop_reason": "damaged"}}}
    text = page_of(run_of(1, receipt=receipt)).text
    assert in_order(text, "stopped early (damaged)", "newer second", "novel first")


def test_clear_on_partial_data_is_not_shown_as_an_all_clear():
    fetch = {"rows": 10, "total": 5000, "stop_reason": "max_rows"}
    call = {"strategy": "inner", "partial": True, "tables": {"t": fetch}}
    page = page_of(run_of({"verdict": "clear"}, receipt={"partial": True, "calls": [call]}))
    assert page.find("div", "verdict") == [{"class": "verdict warning"}]
    assert in_order(page.text, "It called inner, which ran on partial data", "Verdict", "10 of 5,000 rows")
    assert page_of(run_of({"verdict": "clear"})).find("div", "verdict") == [{"class": "verdict success"}]


def test_a_failure_shows_its_cause_and_what_finished():
    run = run_of(
        None,
        status="error",
        error="No such column",
        structured_error={"phase": "execution", "retryable": True},
        trace={"steps": [{"name": "Rank", "status": "error", "duration_ms": 0, "traceback": "line 7, in rank"}]},
        partial_results={"count": 12},
        partial_results_truncated=True,
        omitted_steps=["load"],
    )
    text = page_of(run).text
    assert in_order(text, "failed during execution", "No such column", "trying again", "line 7", "count 12", "load.")
    assert "result is empty" not in text


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        (0, "Result 0"),
        (False, "Result no"),
        ("", "Result empty"),
        (None, "The result is empty"),
        ({}, "The result is empty"),
        ([1, None, {"a": 2}], "1 null a 2"),
        ([{"a": 1}, {"b": 2}], "a b 1 null null 2"),
        ([{"port": 44300, "at": "2025-03-03T09:00:00.120000Z"}], "44300 2025-03-03 09:00:00.12"),
        ({"at": "2025-03-03T09:00:10Z"}, "2025-03-03 09:00:10"),
        ({"hits": [], "hits_total": 0}, "0 Hits"),
        ({"hits": [], "hits_total": 7}, "Hits 0 listed, total 7"),
        ({"bytes": [5, 6], "bytes_total": 1}, "bytes_total 1"),
        ({"verdict": {"score": 3}}, "Verdict score 3"),
        ({"items": 1, "keys": 2}, "items 1 keys 2"),
    ],
)
def test_any_shape_of_result_is_shown(result, shown):
    assert shown in page_of(run_of(result)).text


def test_a_query_shows_its_statement():
    text = page_of(run_of([], strategy=""), sql="SELECT 1 WHERE 2 < 1").text
    assert in_order(text, "Query", "SELECT 1 WHERE 2 < 1", "No rows")


def test_what_is_cut_is_counted():
    assert "19,000 more rows" in page_of(run_of([{"n": n} for n in range(20_000)])).text
    assert "40 more columns" in page_of(run_of([{f"c{n}": n for n in range(100)}])).text
    assert "8,000 more characters" in page_of(run_of("x" * 10_000)).text


def test_a_huge_list_is_bounded_and_crowds_out_no_other():
    huge = [{f"c{n}": "x" * 5000 for n in range(50)}] * 5000
    html = render_report(run_view(run_of({"huge": huge, "small": [{"a": "first"}, {"a": "second"}]})))
    assert len(html) < 3_000_000
    assert "second" in html


def test_long_columns_move_under_the_row_only_when_the_table_is_too_wide():
    narrow = {"principal": "p" * 120, "target": "t" * 120, "calls": 1}
    wide = narrow | {f"time_{n}": "2025-03-03T09:00:00Z" for n in range(5)}
    assert not page_of(run_of([narrow])).find("tr", "details")
    assert in_order(page_of(run_of([wide])).text, "time_4", "p" * 120, "target " + "t" * 120)


def test_deep_nesting_becomes_json():
    value = "core"
    for _ in range(100):
        value = {"a": [value]}
    assert '{"a": ["core"]}' in page_of(run_of(value)).text


def test_markup_stays_text_everywhere():
    table = {"source": MARKUP, "fields": {MARKUP: MARKUP}, "assumed": [MARKUP], "stop_reason": MARKUP}
    rows = [{MARKUP + str(n): MARKUP for n in range(9)} | {"at": f"2025-03-0{day}T00:00:00Z"} for day in (1, 2)]
    run = run_of(
        {"verdict": MARKUP, MARKUP: rows},
        strategy=MARKUP,
        version=MARKUP,
        warnings=[MARKUP],
        trace={"steps": [{"name": MARKUP, "status": MARKUP, "duration_ms": 1}]},
        receipt={"partial": True, "tables": {MARKUP: table}},
    )
    scan = {"files": [{"path": MARKUP}], "runs": [run, run | {"error": MARKUP}], "skipped": [MARKUP]}
    for page in page_of(run, command=MARKUP, sql=MARKUP), Page(render_report(scan_view(scan, command=MARKUP))):
        page.assert_inert()
        assert MARKUP in page.text


def test_characters_that_hide_or_reorder_text_are_spelled_out():
    name = "a\u202egpj.exe\x00\ud800"
    page = page_of(run_of({name: [{name: name}]}, strategy=name, version=name, warnings=[name]))
    assert "a\\u202egpj.exe\\x00\\ud800" in page.text
    assert not set(page.html) & set("\u202e\x00\ud800")


NAMES = st.sampled_from(["verdict", "a", "a_total", "level", "title", "", MARKUP])
TIMES = st.datetimes().map(lambda time: time.isoformat() + "Z")
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text() | TIMES | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=15,
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(VALUES)
def test_any_json_value_gives_an_inert_page(value):
    page_of(run_of(value)).assert_inert()


def test_a_scan_lists_its_runs_files_and_what_it_skipped():
    scan = {
        "files": [{"path": "auth.log", "format": "syslog", "log_types": {"sshd": 9}, "rows": 9}],
        "runs": [sigma_hunt(), run_of(None, status="error", error="Out of memory")],
        "skipped": [{"file": "photo.png", "reason": "Not a log."}],
    }
    page = Page(render_report(scan_view(scan, run_commands={"sigma-hunt": "dig deeper"})))
    page.assert_inert()
    assert in_order(page.text, "scan is partial", "no answer: demo", "Findings 41", "LSASS", "auth.log", "photo.png")
    assert "dig deeper" in page.text
    assert len(page.find("h1")) == 1


def test_a_scans_own_verdict_comes_first():
    scan = {"status": "complete", "verdict": "findings", "severity": "high", "summary": MARKUP, "runs": [sigma_hunt()]}
    page = Page(render_report(scan_view(scan)))
    page.assert_inert()
    assert in_order(page.text, "Verdict, of high severity findings", MARKUP, "What was found")
    assert "Details" not in page.text


def test_a_strategys_summary_stands_beside_its_verdict():
    run = run_of({"verdict": "findings", "summary": MARKUP, "hosts": ["ws-23"]})
    assert in_order(page_of(run).text, f"Verdict findings {MARKUP}", "ws-23")
    page = Page(render_report(scan_view({"runs": [run]})))
    page.assert_inert()
    assert f"demo findings {MARKUP}" in page.text


def test_a_scan_that_ran_nothing_says_so():
    assert "Nothing was judged" in Page(render_report(scan_view({"files": [], "runs": [], "skipped": []}))).text


def test_the_content_policy_allows_the_style_sheet_and_nothing_else(tmp_path):
    write_report(tmp_path / "report.html", run_view(run_of("é")))
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    css = page.html.partition("<style>")[2].partition("</style>")[0]
    digest = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    [policy] = [meta["content"] for meta in page.find("meta") if "http-equiv" in meta]
    assert policy.startswith(f"default-src 'none'; style-src 'sha256-{digest}';")
    assert "Result é" in page.text


def test_a_report_that_cannot_be_written_names_the_cause(tmp_path):
    with pytest.raises(UsageError, match=r"absent.*No such file"):
        write_report(tmp_path / "absent" / "report.html", run_view(run_of(1)))
