import pytest
from jinja2 import DictLoader

from fracta_strategies.report import template_environment
from tests.sdk.report.pages import MARKUP, Page

IMPORTS = '{% import "components.html" as ui %}{% import "forms.html" as forms %}'


def render(source, **values):
    environment = template_environment(DictLoader({"page.html": IMPORTS + source}))
    return Page(environment.get_template("page.html").render(values))


@pytest.mark.parametrize(
    "call",
    [
        "ui.badge(x)",
        "ui.notice(x, lines=[x])",
        "ui.empty_state(x, x, x)",
        "ui.page_header(x, x)",
        "ui.code(x, numbered=true)",
        "ui.diff('+' ~ x)",
        "ui.pager(summary=x)",
        "forms.field(x, x, x, hint=x)",
        "forms.field(x, x, x, 'textarea')",
        "forms.field(x, x, x, 'select', [(x, x)])",
        "forms.button(x)",
        "forms.confirm(x, x, '/remove', x)",
    ],
)
def test_markup_stays_text(call):
    page = render("{{ " + call + " }}", x=MARKUP)
    page.assert_inert()
    assert MARKUP in page.text


def test_a_diff_tells_file_names_from_changed_lines():
    page = render("{{ ui.diff(x) }}", x="--- a\n+++ b\n@@ -1 +1 @@\n--- an SQL comment\n+new\n same\n")
    assert [len(page.find(*what)) for what in [("span", "file"), ("span", "hunk"), ("del",), ("ins",)]] == [2, 1, 1, 1]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_code_has_a_numbered_line_wherever_python_starts_one(newline):
    page = render("{{ ui.code(x, numbered=true) }}", x=f"# a comment{newline}import socket{newline}")
    assert len(page.find("span")) == 2
    assert "\\r" not in page.text


def test_a_field_keeps_what_was_typed_and_points_to_its_hint():
    page = render("{{ forms.field('n', 'Name', x, hint='Short') }}", x="a\u200db")
    [field] = page.find("input")
    assert field["value"] == "a\u200db"
    assert field["aria-describedby"] == page.find("div", "help")[0]["id"]


def test_a_destructive_action_is_hidden_until_asked_for_and_carries_the_token():
    page = render("{{ forms.confirm('Remove', 'Remove it?', '/remove', 'token') }}")
    assert "open" not in page.find("details")[0]
    assert page.find("input") == [{"type": "hidden", "name": "csrf_token", "value": "token"}]


def test_navigation_marks_the_current_page():
    page = render("{{ ui.navigation([('Runs', '/runs'), ('Data', '/data')], 'Data') }}")
    assert page.find("a") == [{"href": "/runs"}, {"href": "/data", "aria-current": "page"}]
