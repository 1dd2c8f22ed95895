"""Each page's main job, in Chromium, against `fracta up`. Set FRACTA_SCREENSHOTS to a folder to keep pictures."""

import os
import re
from pathlib import Path

import pytest

from tests.support import console
from tests.support.console import COMMIT, MARKUP, api_of
from tests.support.waiting import PATIENCE, eventually

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}


class Browser:
    def __init__(self, page, origin, axe):
        self.page, self.origin, self.axe, self.problems = page, origin, axe, []
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        page.route(lambda url: not url.startswith(f"{origin}/"), self._refuse)

    def _refuse(self, route):
        self.problems.append(f"a request for {route.request.url}")
        route.abort()

    def open(self, path):
        self.page.goto(f"{self.origin}/ui{path}")

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).first.click()

    def fill(self, label, text):
        self.page.get_by_label(label, exact=True).locator("visible=true").fill(text)

    def ask(self, action):
        self.page.get_by_text(f"{action}…").click()

    def shows(self, text):
        expect(self.page.locator("main")).to_contain_text(text, timeout=PATIENCE * 1000)

    def check(self, name):
        """As a light desktop and as a dark phone."""
        page = self.page
        page.wait_for_load_state()
        page.evaluate(self.axe)
        for size, scheme, only in ((PHONE, "dark", {"runOnly": ["color-contrast"]}), (DESKTOP, "light", {})):
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            if folder := os.environ.get("FRACTA_SCREENSHOTS"):
                page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True, caret="initial")
            found = page.evaluate(
                "options => axe.run(options)", {"preload": False, "resultTypes": ["violations"], **only}
            )
            serious = [each for each in found["violations"] if each["impact"] in ("serious", "critical")]
            self.problems += [(name, each["id"], each["nodes"][0]["html"]) for each in serious]
            if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
                self.problems.append((name, f"wider than {size['width']}"))
        assert page.locator("main img").count() == 0


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    with console.console_platform(tmp_path_factory.mktemp("console") / "project") as platform:
        yield platform


@pytest.fixture(scope="module")
def signed_in(platform, tools):
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=tools / "chromium/chromium").new_page(viewport=DESKTOP)
        page.set_default_timeout(PATIENCE * 1000)
        axe = (tools / "axe/node_modules/axe-core/axe.min.js").read_text()
        browser = Browser(page, platform.project.control_plane_url, f"() => {{ {axe} }}")
        page.goto(platform.fracta("ui", "--print-url").stdout.strip())
        yield browser


@pytest.fixture
def browser(signed_in):
    signed_in.problems.clear()
    yield signed_in
    assert signed_in.problems == []


def test_an_empty_page_says_how_to_fill_it(browser):
    for path, advice in {
        "audit": "fracta serve",
        "runs": "Choose a strategy",
        "data": "data_dirs",
        "sql": "One DuckDB SELECT",
        "backends": "fracta registry import",
        "agents": "fracta spawn",
        "graph": "Graph",
    }.items():
        browser.open(f"/{path}")
        browser.shows(advice)
        browser.check(f"empty-{path}")


def test_find_a_strategy_run_it_and_find_the_run(platform, browser):
    browser.open("/strategies")
    browser.check("strategies")
    browser.fill("Search", "brute")
    browser.page.keyboard.press("Enter")
    expect(browser.page.get_by_role("link", name="sigma-hunt")).to_have_count(0)
    browser.click("login-brute-force", "link")
    browser.check("strategy")
    browser.fill("Table logins", console.add_logins(platform))
    browser.click("Run")
    browser.shows("kept out of context")
    browser.shows("203.0.113.9")
    browser.check("run")

    console.add_strategy(platform)
    browser.open("/strategies/greet")
    browser.fill("who (required)", MARKUP)
    browser.fill("times", "0")
    browser.click("Run")
    browser.shows("expected at least 1")
    browser.problems.remove(next(each for each in browser.problems if "400" in each))
    browser.check("strategy-error")
    browser.fill("times", "3")
    browser.click("Run")
    expect(browser.page.get_by_role("cell", name=MARKUP)).to_be_visible()

    browser.click("Runs", "link")
    browser.check("runs")
    browser.page.get_by_label("Status").select_option("error")
    browser.click("Filter")
    expect(browser.page.locator("tbody tr")).to_have_count(1)
    browser.click("greet", "link")
    browser.shows("This run failed")
    browser.check("run-failed")


def test_review_promote_deprecate_and_remove_a_models_code(platform, browser):
    console.create_as_model(platform, "model-made")
    console.create_as_model(platform, "model-made", version="2", answer=42)
    browser.open("/strategies?q=model-made")
    browser.click("Review", "link")
    browser.shows("1 case passed")
    expect(browser.page.locator("ins", has_text="return {'answer': 42}")).to_be_visible()
    browser.ask("Promote")
    browser.fill("Reason", "Read it twice")
    browser.check("review")
    browser.click("Promote")
    expect(browser.page.get_by_role("cell", name="Read it twice")).to_be_visible()
    browser.check("history")
    browser.click("Code", "link")
    browser.shows("class Made")
    browser.check("code")
    for action, status in (("Deprecate", "deprecated"), ("Remove", "removed")):
        browser.click("Review", "link")
        browser.ask(action)
        browser.click(action)
        expect(browser.page.locator(".page-header .badge")).to_have_text(status, timeout=PATIENCE * 1000)
    assert "model-made" not in [each["name"] for each in platform.call("strategy_list")]


def test_load_query_page_download_and_save(platform, browser):
    console.add_logins(platform)
    browser.open("/data")
    browser.click(re.compile(r"Load .*logins\.csv"))
    browser.shows("Commonest values")
    browser.check("dataset")
    browser.fill("SQL", "SELECT * FROM data\nORDER BY note NULLS LAST, timestamp")
    browser.page.keyboard.press("Control+Enter")
    browser.shows("Rows 1 to 50 of 121")
    browser.check("sql")
    browser.click("Next", "link")
    browser.shows("Rows 51 to 100 of 121")
    with browser.page.expect_download() as download:
        browser.click("Download CSV", "link")
    assert len(download.value.path().read_text().splitlines()) == 122
    browser.ask("Save as strategy")
    browser.fill("Name", "all-logins")
    browser.click("Save as strategy")
    browser.page.wait_for_url(re.compile("/strategies/all-logins"))
    browser.open("/data")
    browser.check("data")
    browser.page.locator("tbody a").first.click()
    browser.ask("Delete")
    browser.click("Delete")
    browser.shows("No dataset yet")


def test_turn_a_tool_off_and_find_the_refusal_in_the_audit_log(platform, browser):
    api = api_of(platform)
    console.add_backends(platform)
    browser.open("/backends")
    browser.shows("It is down")
    browser.shows(MARKUP)
    browser.click("Turn off siem.purge")
    browser.shows("Turn on siem.purge")
    browser.check("backends")
    eventually(lambda: api.tool("siem.purge").is_error)
    eventually(lambda: api.ok("GET", "/audit", outcome="denied"))
    browser.click("Audit log", "link")
    browser.page.get_by_label("Outcome").select_option("denied")
    browser.click("Filter")
    expect(browser.page.locator("tbody tr")).to_have_count(1)
    browser.shows("siem.purge")
    browser.check("audit")


def test_watch_an_agent_then_say_merge_and_kill(platform, browser):
    console.add_agent(platform, "scout")
    browser.open("/agents")
    browser.check("agents")
    browser.click("scout", "link")
    browser.fill("Message", f"echo more > more.txt\n{COMMIT}\necho answer $((6 * 7))")
    browser.click("Say")
    browser.shows("answer 42")
    api_of(platform).ended("scout")
    api_of(platform).say("scout", "echo unprompted $((6 * 8))")
    browser.shows("unprompted 48")
    browser.check("agent")
    browser.click("Mail", "link")
    browser.shows(MARKUP)
    browser.check("mail")
    browser.click("Diff", "link")
    browser.check("diff")
    browser.ask("Merge")
    browser.click("Merge")
    browser.shows("Merged into main")
    assert (platform.root / "more.txt").read_text() == "more\n"
    browser.click("Output", "link")
    browser.ask("Kill")
    assert api_of(platform).agent("scout")["workspace"]
    browser.click("Kill")
    browser.shows("workspace removed")


def test_find_a_node_and_walk_to_its_neighbour(platform, browser):
    console.add_nodes(platform)
    browser.open("/graph")
    browser.fill("Any property contains", "WS-04")
    browser.click("Find")
    browser.shows("ws-042")
    browser.check("graph")
    browser.page.get_by_role("link", name="Open node").click()
    expect(browser.page.locator(".picture rect")).to_have_count(6)
    browser.check("node")
    browser.click("Open dc-01", "link")
    expect(browser.page.get_by_role("heading", level=1)).to_have_text("dc-01")


def test_sign_out(browser):
    browser.open("/runs")
    browser.click("Sign out")
    browser.shows("fracta ui")
    browser.check("sign-in")
