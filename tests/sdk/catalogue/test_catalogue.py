"""The catalogue's files: the same on every run, and nothing touched that it did not write."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support.small_strategies import EVENTS, write_class, write_step

OUT = Path("docs/strategies/catalogue")


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_step(Path("strategies/security/hunt"), "pass", f"description: First.\n{EVENTS}", name="one")
    write_step(Path("strategies"), "pass", name="two")
    return Path("strategies")


def pages(folder=OUT):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_there_is_a_page_for_each_of_ones_own_strategies_and_an_index(cli, root):
    (root / "two" / "README.md").write_bytes(b"\xef\xbb\xbfUse it *daily*.\r\n")
    assert cli("catalogue").code == 0
    assert sorted(pages()) == ["index.mdx", "one.mdx", "two.mdx"]
    assert b"| `n` | `BIGINT` |" in pages()["one.mdx"]
    assert pages()["two.mdx"].endswith(b"\nUse it *daily*.\n")
    assert b"## security/hunt\n" in pages()["index.mdx"]


def test_the_bytes_do_not_depend_on_where_the_strategies_are(cli, root, tmp_path_factory):
    write_class(root, "@step(str(1))\ndef only(self, ctx): ...", name="dynamic")
    elsewhere = shutil.copytree(root, tmp_path_factory.mktemp("other") / "copy")
    cli("catalogue")
    cli("catalogue", "--strategies", elsewhere, "--out", "again")
    assert pages(Path("again")) == pages()
    assert b"cannot be known statically" in pages()["dynamic.mdx"]
    assert b"mermaid" not in pages()["dynamic.mdx"]


def test_check_writes_nothing_and_names_what_is_stale(cli, root):
    assert cli("catalogue", "--check").code == 1
    assert not OUT.exists()
    cli("catalogue")
    assert cli("catalogue", "--check").code == 0
    before = pages()
    (root / "security/hunt/one/README.md").write_text("New.")
    shutil.rmtree(root / "two")
    checked = cli("catalogue", "--check", "--json")
    assert checked.code == 1
    assert sorted(Path(path).name for path in checked.json()["stale"]) == ["index.mdx", "one.mdx", "two.mdx"]
    assert pages() == before


def test_a_checkout_with_windows_line_ends_is_not_stale(cli, root):
    cli("catalogue")
    for path in OUT.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert cli("catalogue", "--check").code == 0


def test_its_stale_pages_go_and_other_files_stay(cli, root):
    cli("catalogue")
    (OUT / "notes.mdx").write_text("Mine.")
    shutil.rmtree(root / "two")
    cli("catalogue", "--format", "md")
    assert sorted(pages()) == ["index.md", "notes.mdx", "one.md"]


def test_a_page_of_the_users_is_never_replaced(cli, root):
    OUT.mkdir(parents=True)
    (OUT / "index.mdx").write_text("Mine.")
    shown = cli("catalogue")
    assert shown.code == 2
    assert "index.mdx" in shown.err
    assert pages() == {"index.mdx": b"Mine."}


def test_a_broken_strategy_is_reported_keeps_its_page_and_hides_no_other(cli, root):
    cli("catalogue")
    (root / "two/contract.yaml").write_text("name: two\ntags: [")
    write_step(root, "pass", name="three", top="import nothere")
    shown = cli("catalogue")
    assert shown.code == 1
    assert "contract.yaml:" in shown.err
    assert sorted(pages()) == ["index.mdx", "one.mdx", "three.mdx", "two.mdx"]


def test_names_that_would_share_a_file_get_a_page_each(cli, root):
    write_step(root, "pass", name="index")
    write_step(root / "more", "pass", name="Two")
    cli("catalogue")
    assert sorted(pages()) == ["Two.mdx", "index.mdx", "index~2.mdx", "one.mdx", "two~2.mdx"]


def test_only_the_catalogues_group_of_docs_json_changes(cli, root):
    before = '{ "name":"Ü",\r\n\t"navigation": {"tabs": [{"tab": "Docs", "groups": [{"group": "Catalogue", "pages": '
    after = '}, {"group": "Other", "pages": [ "a" ]}]}]},  "x": 1.10}'
    Path("docs").mkdir()
    Path("docs/docs.json").write_bytes(f'{before}["gone"]{after}'.encode())
    cli("catalogue", "--nav", "docs/docs.json")
    text = Path("docs/docs.json").read_bytes().decode()
    assert json.loads(text.removeprefix(before).removesuffix(after)) == [
        "strategies/catalogue/index",
        "strategies/catalogue/two",
        {"group": "security/hunt", "pages": ["strategies/catalogue/one"]},
    ]
    assert cli("catalogue", "--nav", "docs/docs.json", "--check").code == 0


def test_the_group_is_added_under_strategies_where_there_is_none(cli, root):
    groups = [{"group": "Start", "pages": ["a"]}, {"group": "Strategies", "pages": ["b"]}]
    Path("docs.json").write_text(json.dumps({"navigation": {"groups": groups}}))
    cli("catalogue", "--nav", "docs.json")
    start, strategies = json.loads(Path("docs.json").read_text())["navigation"]["groups"]
    assert start == groups[0]
    assert [strategies["pages"][0], strategies["pages"][1]["group"]] == ["b", "Catalogue"]


@pytest.mark.parametrize("text", ["{", "[]", '{"navigation": {}}'])
def test_a_docs_json_with_no_place_for_it_is_refused_before_anything_is_written(cli, root, text):
    Path("docs.json").write_text(text)
    assert cli("catalogue", "--nav", "docs.json").code == 2
    assert not OUT.exists()


def test_a_readme_that_is_not_utf8_is_reported(cli, root):
    (root / "two" / "README.md").write_bytes(b"caf\xe9")
    printed = cli("catalogue")
    assert printed.code == 1
    assert "not UTF-8" in printed.out + printed.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--out", "taken/pages"], "Cannot write"), (["--out", "pages", "--nav", "docs/docs.json"], "must be inside")],
)
def test_an_unusable_output_folder_is_an_error(cli, root, options, cause):
    Path("taken").touch()
    printed = cli("catalogue", *options)
    assert printed.code != 0
    assert cause in printed.err
