"""A README as MDX: only what MDX would read as code is rewritten."""

import pytest

from fracta_strategies.catalogue.readme import readme_as_mdx


@pytest.mark.parametrize(
    ("markdown", "mdx"),
    [
        ("a {b} <c", r"a \{b} \<c"),
        ("keep `{x}`", "keep `{x}`"),
        ("a <!-- note --> b", "a {/* */} b"),
        ("<!-- note -->\n\ntext", "\n\ntext"),
        ("<https://example.com>", "[https://example.com](<https://example.com>)"),
        ("a<br>b", "a<br />b"),
        ("    {code}", "```\n{code}\n```"),
    ],
)
def test_markdown_becomes_mdx(markdown, mdx):
    assert readme_as_mdx(markdown) == mdx
