"""Log types as an author meets them: contracts, runs, recordings and the commands."""

import json

import pytest

from fracta_strategies import run
from tests.support.small_strategies import write_files, write_step

ACME = """
name: acme
description: A <synthetic> log.
signature: [acme]
match: acme IS NOT NULL
code: acme
events:
  authentication:
    when: acme <> 'logout'
    columns: {user: lower(who), outcome: "'failure'"}
"""
CASES = "- {name: one, records: [{acme: login, who: ANN}], expect: {authentication: [{user: ann}]}}"
LOGINS = "description: d\ntags: [t]\nrequires: {tables: {logins: {events: authentication, columns: %s}}}"
RECORDS = [{"acme": "a.b.c", "who": "ANN"}, {"acme": "logout", "who": "ANN"}]


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, RECORDS)))
    return write_files(tmp_path / "strategies", {"_log_types/acme.yaml": ACME, "_log_types/tests/acme.yaml": CASES})


def test_a_run_has_the_counts_and_the_hash_of_the_log_types_that_it_used(root, cli):
    write_step(root, "return ctx.rows('FROM logins'), ctx.receipt('logins')['other_events']", LOGINS % "[user]")

    def answer():
        return cli("run", "probe", "--table", "logins=log.jsonl", "--json").json()

    first = answer()
    assert first["result"] == [[{"user": "ann"}], 1]
    write_files(root, {"_log_types/unused.yaml": ACME.replace("acme", "unused")})
    assert answer()["receipt"]["log_types_hash"] == first["receipt"]["log_types_hash"]
    write_files(root, {"_log_types/acme.yaml": f"{ACME}# edited"})
    assert answer()["receipt"]["log_types_hash"] != first["receipt"]["log_types_hash"]
    assert "log types: acme (1)" in cli("run", "probe", "--table", "logins=log.jsonl").out


def test_recorded_and_passed_events_are_not_judged_again(root, cli):
    """Read by name, a record with the code a.b.c would be no login."""
    write_step(root, "return ctx.rows('SELECT user FROM logins')", LOGINS % "[user, event_kind]", name="inner")
    write_step(root, "return ctx.run_strategy('inner')", LOGINS % "[user, event_kind, outcome]")
    printed = cli("run", "probe", "--table", "logins=log.jsonl", "--record", root / "probe/tests/a.yaml", "--json")
    assert (printed.code, printed.json()["result"]) == (0, [{"user": "ann"}])


def test_log_type_is_for_a_table_of_events(root):
    directory = write_step(root, "return 1", "requires: {tables: {logins: {}}}")
    result = run(directory, tables={"logins": RECORDS}, log_type={"logins": "acme"})
    assert result.structured_error["code"] == "wrong_log_type"


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("[usr]", "no column 'usr'. Did you mean 'user'?"),
        ("{ts: {type: DATE}}", "ts is a TIMESTAMP in authentication events, not a DATE"),
        ("[user], also_events: [codes]", "'codes', which is not a list param"),
    ],
)
def test_a_contract_must_agree_with_its_kind(root, cli, columns, words):
    write_step(root, "return 1", LOGINS % columns)
    assert words in cli("validate").out


def test_a_projects_log_type_replaces_the_shipped_one_and_a_broken_one_hides_no_other(root, cli):
    write_files(root, {"_log_types/okta.yaml": ACME.replace("name: acme", "name: okta"), "_log_types/bad.yaml": "a: ["})
    listed = cli("log-types", "--json").json()
    shipped = {each["name"]: each["shipped"] for each in listed["log_types"]}
    assert (shipped["okta"], shipped["cloudtrail"], len(listed["problems"])) == (False, True, 1)
    assert "authentication" in cli("log-types").out


@pytest.mark.parametrize("target", [[], ["strategies/_log_types/acme.yaml"], ["strategies/_log_types/tests/acme.yaml"]])
def test_the_cases_of_a_log_type_are_run(root, cli, target):
    assert cli("test", *target, "--json").json()["passed"] == 1
    write_files(root, {"_log_types/acme.yaml": ACME.replace("lower", "upper")})
    printed = cli("test", *target)
    assert (printed.code, 'one: authentication[0].user: expected "ann", got "ANN"' in printed.out) == (1, True)


def test_a_case_fails_for_a_value_that_the_kind_lacks_and_a_field_in_no_case_is_a_warning(root, cli):
    write_files(root, {"_log_types/acme.yaml": ACME.replace("{user:", "{src_ip: adress, user:")})
    assert "no case has a value for adress" in cli("test", "--json").json()["problems"][0]["message"]
    write_files(root, {"_log_types/acme.yaml": ACME.replace("'failure'", "'nope'")})
    assert "gave outcome a value that is not one of" in cli("test").out


def test_validate_checks_log_types_and_their_cases(root, cli):
    assert "Checked 1 log type: no problems" in cli("validate").out
    write_files(root, {"_log_types/tests/acme.yaml": CASES.replace("user:", "usr:")})
    assert "acme.yaml:1: authentication has no column 'usr'" in cli("validate").out
    assert "signature" in cli("schema", "log-type").json()["required"]


def test_the_catalogue_has_a_page_for_each_of_your_log_types(root, cli, tmp_path):
    assert cli("catalogue", "--out", "pages").code == 0
    page = (tmp_path / "pages/log-type~acme.mdx").read_text()
    assert "A \\<synthetic\\> log." in page
    assert "| `user` | `lower(who)` |" in page
    assert "(./log-type~acme.mdx)" in (tmp_path / "pages/index.mdx").read_text()
