"""A project's log types on the platform: runs, staged rows, trust and auto-resolve."""

import pytest
from pydantic import ValidationError

from fracta_platform.config.settings import DeclaredSource
from fracta_platform.strategies.resolver import UnresolvedError, match_source
from fracta_strategies import Contract
from tests.support.small_strategies import write_files

ACME = """
name: acme
signature: [acme_action]
match: acme_action IS NOT NULL
events:
  authentication:
    when: acme_action = 'login'
    columns: {user: lower(who)}
"""
RESOLVER = "name: resolver\nsignature: [asked]\nmatch: asked IS NOT NULL\nevents: {dns: {columns: {query_name: asked}}}"
LOGINS = {"tables": {"logins": {"events": "authentication", "columns": ["user"]}}}


def test_staged_rows_are_read_by_the_projects_log_type_and_a_change_to_it_resets_trust(gateway, project, write, run):
    binding = {"source_bindings": {"logins": {"fetch_mode": "mcp"}}}
    write("users", "return ctx.rows('FROM logins')", requires=LOGINS, binding=binding)
    folder = write_files(project.root / "strategies/_log_types", {"acme.yaml": ACME})

    pending = run("users")
    assert pending["pending"][0]["events"] == "authentication"
    session = {"session_id": pending["session_id"]}
    rows = {"table": "logins", "columns": ["acme_action", "who"], "data": [["login", "ANN"], ["logout", "ANN"]]}
    gateway.json("strategy_stage", session | rows, "agent")
    answer = run(**session)
    assert answer["result"] == [{"user": "ann"}]
    assert (answer["receipt"]["tables"]["logins"]["other_events"], len(answer["receipt"]["log_types_hash"])) == (1, 64)

    def run_count():
        return gateway.json("strategy_describe", {"name": "users"})["run_count"]

    write_files(folder, {"resolver.yaml": RESOLVER})
    assert run_count() == 1, "a log type for another kind changes nothing"
    write_files(folder, {"acme.yaml": ACME.replace("lower", "upper")})
    assert run_count() == 0
    write_files(folder, {"acme.yaml": ACME})
    assert run_count() == 1


def match(sources, requires=LOGINS):
    declared = {name: DeclaredSource(mcp_tool="db.search", **keys) for name, keys in sources.items()}
    return match_source(Contract(name="s", requires=requires), "logins", declared, tuple, ["acme"])


def test_a_source_fits_by_its_log_type_and_its_tagged_fields_still_win():
    found = match({"a": {"log_type": "acme", "fields": {"upn": "user_name"}}, "b": {"log_type": "resolver"}})
    assert (found.source, found.binding.log_type, found.binding.field_map["user"].path) == ("a", "acme", "upn")


def test_a_log_type_does_not_fit_another_kind_or_a_plain_table():
    with pytest.raises(UnresolvedError, match="'resolver', which is not one that gives authentication events"):
        match({"b": {"log_type": "resolver"}})
    with pytest.raises(UnresolvedError, match="no field tagged user_name"):
        match({"a": {"log_type": "acme"}}, {"tables": {"logins": {"columns": {"user": {"semantic": "user_name"}}}}})


def test_a_source_needs_fields_or_a_log_type():
    with pytest.raises(ValidationError, match="or a `log_type`"):
        DeclaredSource(mcp_tool="db.search", log_type="none")
