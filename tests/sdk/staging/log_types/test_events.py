"""Which records become events, and how every other one is accounted for."""

import json
from datetime import datetime

import duckdb
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fracta_strategies.definition.event_kinds import KIND_NAMES, event_kind
from fracta_strategies.errors import InputError, UsageError
from fracta_strategies.staging.log_types.functions import Macros
from tests.support.events import stage_events

LOGIN = {"when": "acme = 'login'"}


def users(staged):
    return [row["user"] for row in staged.rows]


def test_a_stream_may_mix_a_log_with_records_of_no_known_type(log_type, logins):
    log_type(event=LOGIN)
    records = [{"acme": "login", "who": "ann"}, {"acme": "logout", "who": "ann"}, {"username": "bob"}, {"cpu": 3}]
    staged = logins(records)
    assert (users(staged), staged.receipt.log_types, staged.receipt.other_events) == (["ann", "bob"], {"acme": 1}, 2)
    assert staged.warnings == ["Table t: left out 1 record of no known log type, with none of user."]


def test_a_record_of_another_log_cannot_fail_the_table(log_type, logins):
    log_type({"user": "who", "ts": "at"})
    records = [{"acme": 1, "who": "a", "at": "2025-01-01"}, {"time": "12ms"}, {"user": "b", "time": "2025-01-02"}]
    assert [row["ts"].day for row in logins(records, ["user", "ts"]).rows] == [1, 2]


def test_a_recognised_record_that_cannot_be_mapped_stays_and_never_falls_back_on_aliases(log_type, logins):
    log_type()
    assert users(logins([{"acme": "1", "who": "ann"}, {"acme": "1", "username": "display name"}])) == ["ann", None]


def test_a_table_with_no_events_says_what_its_records_are(log_type, logins):
    log_type(event=LOGIN, code="acme")
    [warning] = logins([{"acme": "logout"}] * 2).warnings
    assert warning.endswith("it has no authentication events. Its records are: acme logout (2).")


def test_an_unfit_value_names_its_line_and_one_in_another_event_does_not_matter(log_type, logins, tmp_path):
    log_type({"ts": "at"}, event=LOGIN)
    path = tmp_path / "a.csv"
    path.write_text("acme,at\nlogout,never\nlogin,2025-01-01T00:00:00Z\nlogin,soon\n")
    with pytest.raises(InputError, match=r"row 3 \(line 4\): 'soon'"):
        logins(path, ["ts"])
    assert logins(path, ["ts"], binding={"on_invalid": "nullify"}).receipt.invalid == {"ts": 1}


def test_a_broken_record_is_counted_once(log_type, logins, tmp_path):
    log_type(event=LOGIN)
    path = tmp_path / "a.jsonl"
    path.write_text('{"acme": "login", "who": "a"}\n{"acme": "x"}\n{"acme": "log\n{"acme": "login", "who": "b"}\n')
    receipt = logins(path, binding={"on_invalid": "nullify"}).receipt
    assert (receipt.rows, receipt.other_events, receipt.invalid_rows, receipt.partial) == (2, 1, 1, True)


def test_a_required_column_is_missing_only_if_the_source_lacks_its_field(log_type, logins):
    log_type({"user": "who", "src_ip": "peer"})
    assert users(logins([{"acme": "1", "who": None}])) == [None]
    with pytest.raises(InputError, match="has a field for the column src_ip"):
        logins([{"acme": "1", "who": "ann"}], ["user", "src_ip"])
    assert logins([{"acme": "1", "who": "ann"}], {"src_ip": {"optional": True}}).receipt.absent == ["src_ip"]


def test_fields_match_in_any_case_and_marks_mean_no_value(log_type, logins):
    log_type({"user": "name"}, fields={"name": ["actor.userName", "who"]}, no_value=["n/a"])
    actors = [{"userName": "a"}, {"USERNAME": "b"}, {"userName": "n/a"}, {"userName": ""}]
    assert users(logins([{"ACME": 1, "Actor": actor, "who": "z"} for actor in actors])) == ["a", "b", "z", "z"]


def test_a_let_may_shadow_its_field_and_be_used_in_match(log_type, logins):
    log_type({"user": "name"}, let={"who": "lower(who)", "name": "who || '!'"}, match="who = 'ann'")
    assert users(logins([{"acme": 1, "who": "ANN"}])) == ["ann!"]


def test_a_mapping_wins_over_the_log_type_which_still_chooses_the_events(log_type, logins):
    log_type({"user": "who", "outcome": "'success'", "outcome_code": "'0'", "ts": "at"}, event=LOGIN)
    records = [
        {"acme": each, "who": "a", "upn": "b", "rc": "Denied", "at": "2025-01-01 09:00"} for each in ("login", "x")
    ]
    field_map = {"user": "upn", "outcome": "rc", "ts": {"timezone": "Europe/Berlin"}}
    staged = logins(records, ["user", "outcome", "outcome_code", "ts"], binding={"field_map": field_map})
    assert staged.rows == [{"user": "b", "outcome": "failure", "outcome_code": "Denied", "ts": datetime(2025, 1, 1, 8)}]


def test_a_mapped_log_with_no_such_events_is_read_by_name(log_type, logins):
    log_type(events={})
    staged = logins([{"acme": 1, "upn": "ann"}], binding={"field_map": {"user": "upn"}})
    assert (users(staged), len(staged.receipt.assumed), staged.receipt.other_events) == (["ann"], 1, 0)
    assert users(logins([{"acme": 1, "user": "ann"}])) == ["ann"]
    assert users(logins([{"acme": 1, "username": "ann"}])) == []


def test_also_events_adds_records_by_their_code(log_type, logins):
    log_type(event=LOGIN, code="acme")
    records = [{"acme": code, "who": code} for code in ("login", "Lockout", "logout")]
    assert users(logins(records, also_events=["LOCKOUT", "it's"])) == ["login", "Lockout"]


def test_a_contract_may_add_columns_of_its_own(log_type, logins):
    log_type(event=LOGIN)
    columns = {"user": {}, "value0": {"type": "INTEGER", "aliases": ["a.n"]}}
    records = [{"acme": "login", "who": "a", "a": {"n": 7}}, {"acme": "x", "a": {"n": "text"}}]
    assert logins(records, columns).rows == [{"user": "a", "value0": 7}]


def test_two_types_at_one_priority_are_an_error_that_log_type_settles(log_type, logins):
    log_type()
    log_type({"user": "upper(who)"}, name="rival", match="who = 'bob'")
    records = [{"acme": 1, "who": "ann"}, {"acme": 1, "who": "bob"}]
    with pytest.raises(InputError, match="row 2 fits two log types, acme and rival") as raised:
        logins(records)
    assert "--log-type t=acme" in raised.value.text("cli")
    assert users(logins(records, binding={"log_type": "rival"})) == ["ann", "BOB"]
    log_type({"user": "upper(who)"}, name="rival", match="who = 'bob'", priority=49)
    assert users(logins(records)) == ["ann", "bob"]


def test_a_named_log_type_needs_no_signature_and_none_turns_them_off(log_type, logins):
    log_type()
    assert users(logins([{"who": "ann"}], binding={"log_type": "acme"})) == ["ann"]
    assert users(logins([{"acme": 1, "who": "a", "user": "b"}], binding={"log_type": "none"})) == ["b"]
    with pytest.raises(UsageError, match="Did you mean 'acme'"):
        logins([{"who": "ann"}], binding={"log_type": "acne"})
    with pytest.raises(UsageError, match="the log type route53 gives dns"):
        logins([{"who": "ann"}], binding={"log_type": "route53"})


def test_a_fallback_counts_only_alone_even_across_files(log_type, logins, tmp_path):
    log_type(event={"fallback": "acme = 'hint'"}, code="acme")
    (folder := tmp_path / "logs").mkdir()
    (folder / "a.csv").write_text("acme,who\nhint,ann\n")
    assert logins(folder).receipt.assumed[0].endswith("these records count: acme hint (1).")
    (folder / "b.jsonl").write_text(json.dumps({"acme": "login", "who": "bob"}))
    staged = logins(folder)
    assert (users(staged), staged.receipt.other_events, staged.receipt.assumed) == (["bob"], 1, [])


def test_notes_count_the_events_that_stay(log_type, logins):
    notes = [{"when": "who = 'a'", "assumed": "Times are UTC."}, {"when": "who = 'z'", "warning": "never"}]
    log_type(notes=notes, identity=["acme"])
    staged = logins([{"acme": number, "who": who} for number, who in ((1, "a"), (1, "a"), (2, "a"), (3, "b"))])
    assert (staged.receipt.assumed, staged.warnings) == (["Times are UTC (2 events)."], [])


@settings(max_examples=15, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "acme": st.sampled_from(["login", "login", "other"]),
                "id": st.sampled_from([None, None, "1", "2"]),
                "key": st.sampled_from([None, "k", "l"]),
                "rank": st.sampled_from([1, 2]),
                "city": st.sampled_from([None, "Oslo", "Rome"]),
            }
        ),
        min_size=1,
        max_size=12,
    )
)
def test_duplicates_and_combined_records_agree_with_a_model(log_type, logins, records):
    combine = {"key": ["key"], "rank": "rank", "fill": ["city", "country"]}
    log_type({"user": "who", "city": "city", "country": "city"}, event=LOGIN | {"combine": combine}, identity=["id"])
    records = [record | {"who": str(number)} for number, record in enumerate(records)]
    events = [each for each in records if each["acme"] == "login"]
    distinct = [each for at, each in enumerate(events) if each["id"] not in {e["id"] for e in events[:at]} - {None}]
    expected = []
    for each in distinct:
        peers = [peer for peer in distinct if each["key"] and peer["key"] == each["key"]]
        if all(peer["rank"] >= each["rank"] for peer in peers):
            cities = [each["city"], *(peer["city"] for peer in peers if peer["rank"] > each["rank"])]
            city = next(filter(None, cities), None)
            expected.append({"user": each["who"], "city": city, "country": city})

    staged = logins(records, ["user", "city", "country"])
    assert (staged.rows, staged.receipt.duplicates) == (expected, len(events) - len(distinct))
    assert staged.receipt.rows + staged.receipt.other_events + staged.receipt.duplicates == len(records)


def test_zero_is_a_success_only_beside_entra_codes(logins):
    def outcomes(*codes):
        return [row["outcome"] for row in logins([{"result": code} for code in codes], ["outcome"]).rows]

    assert (outcomes("0", "50126"), outcomes("0", "1")) == (["success", "failure"], ["unknown", "unknown"])


def test_a_new_column_does_not_fail_a_file_of_no_known_type():
    staged = stage_events("network_connection", [{"src": "10.0.0.1", "dst": "8.8.8.8", "sport": "high"}])
    assert (staged.rows[0]["direction"], staged.receipt.invalid) == ("outbound", {"src_port": 1})


@pytest.mark.parametrize("kind", KIND_NAMES)
def test_canonical_rows_match_no_shipped_log_type_and_are_read_unchanged(kind):
    by_type = {"TIMESTAMP": datetime(2025, 1, 1), "BOOLEAN": True, "VARCHAR[]": ["192.0.2.1"], "JSON": None}
    row = {
        name: next(iter(column.values), "x") if column.type == "VARCHAR" else by_type.get(column.type, 1)
        for name, column in event_kind(kind).columns.items()
    }
    once = stage_events(kind, [row])
    assert (len(once.rows), once.receipt.log_types) == (1, {})
    assert stage_events(kind, once.rows).rows == once.rows


@pytest.mark.parametrize("name", KIND_NAMES)
def test_a_rule_that_reads_only_its_own_column_keeps_null(name):
    """So such a column need not be staged where no field gives it."""
    kind, db = event_kind(name), duckdb.connect()
    for column, rules in kind.columns.items():
        for rule in filter(None, (rules.canonical, rules.derived)):
            if set(kind.columns_in(rule)) == {column}:
                Macros(db).create_for(rule)
                assert db.execute(f'SELECT {rule} FROM (SELECT NULL::VARCHAR AS "{column}")').fetchall() == [(None,)]
