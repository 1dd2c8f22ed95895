"""The console over plain HTTP: who may do what, signing in, and text that stays text."""

import csv
import html
import io
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import pytest
from fastapi import Request

from fracta_platform.auth import browser_sessions
from fracta_platform.auth.tokens import authenticate, create_token
from fracta_platform.config.roles import Role
from fracta_platform.console.app import Console
from fracta_platform.console.pages import render
from fracta_platform.errors import UnauthorizedError
from fracta_platform.governance.ledger import Ledger
from fracta_platform.runs import sessions
from fracta_platform.store.database import open_store
from fracta_platform.store.sessions import session_results
from tests.support import console
from tests.support.console import ADDRESS, FORMULA, MARKUP, Visitor, api_of, sign_in_link
from tests.support.governance import EDITION, finished
from tests.support.projects import write_project

ROLES = ["agent", "author", "operator"]
LEAST_ROLES = {
    "agent": [
        "GET ",
        "GET /runs",
        "GET /runs/{session_id}",
        "GET /strategies",
        "GET /strategies/{name}",
        "GET /strategies/{name}/code",
        "GET /strategies/{name}/history",
        "POST /strategies/{name}/run",
        "GET /data",
        "POST /data",
        "GET /data/{handle}",
        "POST /data/{handle}/delete",
        "GET /sql",
        "POST /sql",
        "GET /sql/{session_id}",
        "GET /sql/{session_id}/csv",
        "GET /agents",
        "GET /agents/{name}",
        "GET /agents/{name}/mail",
        "GET /agents/{name}/diff",
        "POST /agents/{name}/say",
        "POST /agents/{name}/kill",
        "GET /graph",
        "GET /graph/{number}",
        "POST /sign-out",
    ],
    "author": ["POST /sql/{session_id}/save", "POST /agents/{name}/merge"],
    "operator": [
        "GET /strategies/{name}/review",
        *(f"POST /strategies/{{name}}/{action}" for action in ("test", "promote", "deprecate", "restore", "remove")),
        "GET /backends",
        "POST /backends/tools",
        "GET /audit",
    ],
}
PAGES = [(page, role) for role, pages in LEAST_ROLES.items() for page in pages]


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    with console.console_platform(tmp_path_factory.mktemp("console") / "project") as platform:
        yield platform


@pytest.fixture(scope="module")
def visitors(platform):
    return {role: Visitor(platform, api_of(platform).person(f"{role}-person", role).token) for role in ROLES}


@pytest.fixture(scope="module")
def made(platform, visitors):
    """What the operator has made, as paths within the console."""
    console.add_strategy(platform)
    console.add_backends(platform)
    console.add_agent(platform, "scout")

    def path_after(action, **fields):
        reply = visitors["operator"].post(action, **fields)
        assert reply.status_code == 303, reply.text
        return reply.headers["location"].removeprefix("/ui")

    dataset = path_after("/data", table=console.add_logins(platform))
    sql = f'SELECT note AS "{FORMULA}", note AS "{MARKUP}" FROM t WHERE "user" = $who'
    return SimpleNamespace(
        run=path_after("/strategies/greet/run", **{"param.who": MARKUP, "param.others": f"{ADDRESS}, b"}),
        dataset=dataset,
        query=path_after("/sql", sql=sql, tables=f"t = {dataset.split('/')[-1]}", params="who = lee"),
        node=f"/graph/{console.add_nodes(platform)}",
    )


def ask(visitor, page, **fields):
    """About a thing that does not exist, so that an action which is allowed changes nothing."""
    method, path = re.sub(r"{\w+}", "nothing", page.replace("{number}", "999999")).split(" ")
    return visitor.get(path) if method == "GET" else visitor.post(path, **fields)


def test_every_route_is_in_the_table_of_roles():
    paths = Console(None, None).routes.openapi()["paths"]
    routes = {f"{method.upper()} {path.removeprefix('/ui')}" for path in paths for method in paths[path]}
    assert routes - {"GET /static/{name}", "GET /sign-in"} == {page for page, _ in PAGES}


@pytest.mark.parametrize(("page", "least"), PAGES)
def test_each_page_and_action_needs_its_role(platform, visitors, page, least):
    stranger = ask(Visitor(platform), page)
    assert (stranger.status_code, "fracta ui" in stranger.text) == (401, True)
    for role in ROLES:
        visitor = Visitor(platform, platform.token(role)) if "sign-out" in page else visitors[role]
        allowed = ROLES.index(role) >= ROLES.index(least)
        assert ask(visitor, page).status_code in ((200, 303, 400, 404) if allowed else (403,)), role


@pytest.mark.parametrize("page", [page for page, _ in PAGES if page.startswith("POST")])
def test_a_write_needs_its_own_sessions_csrf_token(visitors, page):
    for wrong in ("", "é", visitors["agent"].csrf):
        assert ask(visitors["operator"], page, csrf_token=wrong).status_code == 403


@pytest.mark.parametrize("role", ["agent", "author"])
def test_what_another_caller_made_is_out_of_reach(visitors, made, role):
    visitor = visitors[role]
    for path in (made.run, made.dataset, made.query, f"{made.query}/csv"):
        assert (visitors["operator"].get(path).status_code, visitor.get(path).status_code) == (200, 404)
    assert visitor.post(f"{made.dataset}/delete").status_code == 404
    assert made.run not in visitor.get("/runs?caller=operator-person").text
    assert "/kill" not in visitor.get("/agents/scout").text
    assert {visitor.get(f"/agents/scout/{tab}").status_code for tab in ("mail", "diff")} == {403}
    assert {visitor.post(f"/agents/scout/{act}", message="hi").status_code for act in ("say", "merge", "kill")} == {403}


def test_markup_stays_text_and_an_address_is_no_link(visitors, made):
    paths = [made.run, made.dataset, made.query, made.node, "/graph?q=ws-042", "/backends", "/strategies"]
    paths += [f"/strategies/greet{tab}" for tab in ("", "/code", "/review")]
    paths += [f"/agents/scout{tab}" for tab in ("", "/mail", "/diff")]
    paths += [f"/runs?strategy={MARKUP}", f"/strategies/{MARKUP}", f"/agents/{MARKUP}"]
    for path in paths:
        text = visitors["operator"].get(path).text
        assert "<img" not in text, path
        assert html.escape("<img src=x") in text, path
        assert all(link.startswith(("/ui/", "#")) for link in re.findall(r' (?:href|src|action)="([^"]*)', text)), path


def test_a_csv_holds_no_live_formula(visitors, made):
    rows = list(csv.reader(io.StringIO(visitors["operator"].get(f"{made.query}/csv").content.decode("utf-8-sig"))))
    assert rows == [[f"'{FORMULA}", MARKUP], [MARKUP] * 2, [ADDRESS] * 2, [f"'{FORMULA}"] * 2]


def test_a_cut_answer_says_so_on_its_page_in_the_history_and_in_its_files_name(visitors):
    visitor = visitors["author"]
    page = visitor.follow(visitor.post("/sql", sql="FROM range(10001)"))
    assert "This answer is partial" in page.text
    assert "-partial.csv" in visitor.http.get(f"{page.url.path}/csv").headers["content-disposition"]
    assert ">partial<" in visitor.get("/runs").text


def test_a_scan_is_shown_as_its_report(platform, visitors):
    shutil.copy(Path(__file__).parents[3] / "examples/incident/logs/auth.log", platform.root / "data")
    scanned = platform.call("data_scan", {"paths": ["auth.log"]})
    page = visitors["operator"].get(f"/runs/{scanned['session_id']}").text
    assert ("login-brute-force" in page, "203.0.113.66" in page) == (True, True)
    with open_store(platform.project) as store, store.write() as db:
        db.execute(session_results.delete().where(session_results.c.session_id == scanned["session_id"]))
    page = visitors["operator"].get(f"/runs/{scanned['session_id']}").text
    assert ("too large to keep" in page, "203.0.113.66" in page, "Nothing listed" in page) == (True, True, False)


def test_a_scans_page_has_its_warnings(platform, visitors):
    log = (Path(__file__).parents[3] / "examples/incident/logs/cloudtrail.json").read_text()
    (platform.root / "data/trail.json").write_text(log.replace("2025-03-11T", "yesterday ", 1))
    scanned = platform.call("data_scan", {"paths": ["trail.json"]})
    page = visitors["operator"].get(f"/runs/{scanned['session_id']}").text
    assert scanned["warnings"][0] in html.unescape(page).partition("What was found")[0]


@pytest.mark.parametrize(
    ("state", "silent_seconds", "words", "is_live"),
    [("executing", 0, "Still running", True), ("pending", 60, "Waiting for", True), ("staging", 60, "stopped", False)],
)
def test_a_run_that_has_not_ended_says_why(platform, visitors, state, silent_seconds, words, is_live):
    session = sessions.Session(state, "person:agent-person", "greet", {}, {}, datetime.now(UTC))
    with open_store(platform.project) as store, store.write() as db:
        sessions.set_state(db, session, state, store.now() - silent_seconds)
    page = visitors["agent"].get(f"/runs/{state}").text
    assert (words in page, "data-live" in page) == (True, is_live)
    assert visitors["author"].get(f"/runs/{state}").status_code == 404


def test_a_backend_that_needs_a_login_shows_the_command():
    request = Request({"type": "http", "query_string": b""})
    servers = [{"name": "siem", "address": ADDRESS, "origin": "config"}]
    statuses = {"siem": {"state": "needs_login", "last_error": MARKUP}}
    page = render(request, "backends", 200, servers=servers, statuses=statuses, gateway_error=None).body.decode()
    assert ("fracta registry login siem" in page, html.escape(MARKUP) in page) == (True, True)


def test_an_error_keeps_what_was_typed(visitors, made):
    visitor = visitors["operator"]
    for path, fields in {
        "/sql": {"sql": "SELECT typo", "tables": "no equals sign"},
        "/data": {"table": "missing.csv"},
        "/strategies/greet/run": {"param.who": "kept", "param.times": "many"},
        "/strategies/greet/promote": {"reason": "a reason", "code_sha256": "0" * 64, "binding_sha256": "none"},
        f"{made.query}/save": {"name": "not a name", "description": "described"},
    }.items():
        reply = visitor.post(path, **fields)
        assert (reply.status_code in (400, 409), 'role="alert"' in reply.text) == (True, True), path
        for name in fields.keys() - {"code_sha256", "binding_sha256"}:
            assert re.search(rf'(value="|>\n){fields[name]}("|</textarea>)', reply.text), (path, name)


def test_paging_the_runs_misses_and_repeats_none(platform, visitors):
    with open_store(platform.project) as store, store.write() as db:
        for number in range(120):
            run = finished("execution" if number % 12 == 0 else None, session_id=f"paged{number}")
            Ledger(store.now).record_run(db, EDITION, run)
    seen, path = [], "/runs?caller=dana&status=complete"
    while path:
        text = visitors["operator"].get(path).text
        seen += map(int, re.findall(r"/ui/runs/paged(\d+)", text))
        path = (older := re.search(r'rel="next" href="/ui([^"]+)', text)) and html.unescape(older[1])
    assert seen == [number for number in reversed(range(120)) if number % 12]
    assert "no longer kept" in visitors["operator"].get("/runs/paged1").text


def test_the_printed_link_signs_in_once(platform):
    link, visitor = platform.fracta("ui", "--print-url").stdout.strip(), Visitor(platform)
    assert api_of(platform).using(link.partition("code=")[2]).request("GET", "/runs").status_code == 401
    reply = visitor.http.get(link)
    assert {"httponly", "samesite=lax"} <= set(reply.headers["set-cookie"].lower().split("; "))
    policy = visitor.follow(reply).headers["content-security-policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
    assert Visitor(platform).http.get(link).status_code == 401
    assert visitor.http.get("/api/v1/runs").status_code == 401


def test_a_session_and_an_unused_link_end_with_their_token(platform):
    api = api_of(platform)
    token = api.person("leaver", "operator").token
    visitor, link = Visitor(platform, token), sign_in_link(platform, token)
    assert [each["name"] for each in api.ok("GET", "/tokens")].count("leaver") == 1
    api.ok("DELETE", "/tokens/leaver")
    assert (visitor.get("/runs").status_code, visitor.http.get(link).status_code) == (401, 401)


def test_a_cookie_and_a_bearer_token_cannot_stand_in_for_each_other(platform):
    [(name, cookie)] = Visitor(platform, platform.token()).http.cookies.items()
    api_of(platform).using(cookie).refused(401, "POST", "/tokens")
    for value, status in ((cookie, 200), (platform.token(), 401)):
        assert Visitor(platform).http.get("/ui/runs", headers={"Cookie": f"{name}={value}"}).status_code == status


def test_signing_out_ends_the_session_which_cannot_renew_itself(platform):
    visitor = Visitor(platform, platform.token())
    [(name, cookie)] = visitor.http.cookies.items()
    with open_store(platform.project) as store:
        token = browser_sessions.session_caller(store, cookie).token
    api_of(platform).using(token).refused(403, "POST", "/console/links")
    visitor.post("/sign-out")
    api_of(platform).using(token).refused(401, "GET", "/runs")
    assert visitor.http.get("/ui/runs", headers={"Cookie": f"{name}={cookie}"}).status_code == 401


def test_links_and_sessions_expire(tmp_path, monkeypatch):
    with open_store(write_project(tmp_path)) as store:
        caller, now = authenticate(store, create_token(store, "dana", Role.AGENT)), store.now()
        used, late = (browser_sessions.create_link(store, caller) for _ in range(2))
        session = browser_sessions.redeem_link(store, used)
        monkeypatch.setattr(store, "now", lambda: now + browser_sessions.LINK_SECONDS + 60)
        assert browser_sessions.session_caller(store, session) == caller
        with pytest.raises(UnauthorizedError):
            browser_sessions.redeem_link(store, late)
        monkeypatch.setattr(store, "now", lambda: now + browser_sessions.SESSION_SECONDS + 60)
        with pytest.raises(UnauthorizedError):
            browser_sessions.session_caller(store, session)
