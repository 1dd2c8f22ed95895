"""The catalogue's pages, read by the real MDX compiler and Mermaid parser. Text must come out as it went in."""

import json
import random
import subprocess
from pathlib import Path

import pytest

from fracta_strategies import discover
from fracta_strategies.catalogue.site import plan_catalogue
from fracta_strategies.definition.discovery import LIBRARY
from tests.support.small_strategies import write_class

PIECES = [
    *"\"'`{}[]()<>|&#*_~$\\!:;@%-+=./ ",
    *("{{x}}", "${y}", "<b>", "</div>", "<!--", "-->", "```", "---", "&amp;", "#quot;", "%%", ":::", "1. ", "\\|"),
    *("import x from 'y'", "export default 1", "end", "direction TB", "click", "https://a.example/{", "www.a.example"),
    *("a", "é", "日本", "[^1]", "- [x] ", "%%{init: {}}%%"),
]
CHOSEN = ['Say "hi" to {them} | or <not>', "a < b and {c}", "import this", "# no heading", "| a | b |", "`"]
_random = random.Random(4)
TEXTS = CHOSEN + [
    " ".join("".join(_random.choices(PIECES, k=_random.randint(1, 6))).split()) or "x" for _ in range(120)
]

README = """\
Counts where n < 5 and {braces} stay, as does `{code} <too>`.

import nothing, this is prose.

<!-- a note
to self -->

See <https://a.example/x>.<br>

    indented = {"code": 1}

| Left | Right |
|---|---|
| <ip> | `a \\| {b}` |

```mermaid
flowchart LR
    own["Own"] --> chart["Chart"]
```
"""


def write_awkward(root, name, text):
    column = {"description": text, "aliases": [text]}
    contract = {
        "description": text,
        "params": {"p": {"default": text, "description": text}},
        "requires": {"tables": {"t": {"description": text, "columns": {"c": column}}}},
    }
    members = f"@step({text!r})\ndef end(self, ctx): ...\n@step('Last')\ndef graph(self, ctx, end): ..."
    write_class(root, members, name=name, files={"contract.yaml": json.dumps({"name": name, **contract})})


@pytest.fixture(scope="module")
def read(tools, tmp_path_factory):
    """What the real parsers made of each page, by its file's name."""
    root, out = tmp_path_factory.mktemp("strategies"), tmp_path_factory.mktemp("pages")
    for number, text in enumerate(TEXTS):
        write_awkward(root, f"text{number}", text)
        write_awkward(root, f"readme{number}", "Plain")
        (root / f"readme{number}" / "README.md").write_text("\n".join(TEXTS[number : number + 3]), encoding="utf-8")
    write_awkward(root, "readme", "Plain")
    (root / "readme" / "README.md").write_text(README)
    for kind in ("mdx", "md"):
        plan_catalogue(discover([root, LIBRARY]), out / kind, kind).apply()
    (out / "mdx" / "bad-mdx.mdx").write_text("a <b and {c")
    (out / "mdx" / "bad-chart.mdx").write_text('```mermaid\nflowchart TD\n a["x "y""] --> end\n```\n')
    command = ["node", Path(__file__).with_name("read_pages.mjs"), tools / "markup", *sorted(out.glob("*/*"))]
    printed = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=200).stdout
    return {Path(path).name: reading for path, reading in json.loads(printed).items()}


def test_every_page_passes_and_pages_made_to_fail_do_not(read):
    errors = {name: reading["error"] for name, reading in read.items() if "error" in reading}
    assert sorted(errors) == ["bad-chart.mdx", "bad-mdx.mdx"], errors


def test_no_page_holds_a_script_or_a_component(read):
    found = {script for reading in read.values() for script in reading.get("scripts", ())}
    assert found <= {"br", "/* */"}


@pytest.mark.parametrize("kind", ["mdx", "md"])
def test_an_authors_text_reads_as_it_was_written(read, kind):
    index = {row[0]: row[2] for row in read[f"index.{kind}"]["rows"]}
    for number, text in enumerate(TEXTS):
        page = read[f"text{number}.{kind}"]
        assert page["paragraphs"].count(text) == 2, text
        assert ["p", "str", text, text] in page["rows"]
        assert ["c", "VARCHAR", text, text] in page["rows"]
        assert page["diagrams"] == [{"labels": [text, "Last"], "edges": [[text, "Last"]]}]
        assert index[f"text{number}"] == text


def test_a_readme_keeps_its_prose_code_tables_and_charts(read):
    page = read["readme.mdx"]
    assert "Counts where n < 5 and {braces} stay, as does {code} <too>." in page["paragraphs"]
    assert "import nothing, this is prose." in page["paragraphs"]
    assert 'indented = {"code": 1}' in page["code"]
    assert ["<ip>", "a | {b}"] in page["rows"]
    assert page["diagrams"][1]["edges"] == [["Own", "Chart"]]


def test_each_of_the_librarys_pages_has_its_title_and_a_chart(read):
    for definition in discover(LIBRARY):
        page = read[f"{definition.name}.mdx"]
        assert page["front"] == {"title": definition.name}
        assert page["diagrams"][0]["edges"]
