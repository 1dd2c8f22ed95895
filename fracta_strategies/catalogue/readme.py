"""An author's README as MDX that always compiles and reads as its Markdown does.

MDX takes `{` for JavaScript, `<` for a component and `import` for a module, and has no indented code, autolinks or
HTML comments. Only those are rewritten. Code, Mermaid blocks included, stays as it is.
"""

import re

from markdown_it import MarkdownIt

from fracta_strategies.catalogue.markup import escape_module_syntax, fenced

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_MDX_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable("code")

_INLINE = re.compile(
    r"""
      (?P<kept> \\. | (?<!`)(?P<ticks>`+)(?!`) .+? (?<!`)(?P=ticks)(?!`) | `+ )
    | (?P<comment> <!--.*?--> )
    | < (?P<autolink> [a-z][a-z0-9+.-]+:[^\s<>\[\]{}`]* ) >
    | (?P<line_break> <br\s*/?> )
    | (?P<address> ://|(?<=www)\. ) (?=\S*[<{`])
    | (?P<special> [<{] )
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_CELL_BORDER = re.compile(r"(?<!\\)\|")


def readme_as_mdx(readme: str) -> str:
    lines = _rewrite_unsupported_blocks(readme).split("\n")
    for token in _MDX_BLOCKS.parse("\n".join(lines)):
        if token.map and token.type in ("paragraph_open", "heading_open", "tr_open"):
            start, end = token.map
            text = "\n".join(lines[start:end])
            pieces = _CELL_BORDER.split(text) if token.type == "tr_open" else [text]
            escaped = "|".join(_INLINE.sub(_escape, piece) for piece in pieces)
            lines[start:end] = escape_module_syntax(escaped).split("\n")
    return "\n".join(lines)


def _rewrite_unsupported_blocks(readme: str) -> str:
    """Indented code becomes fenced code, and comments are removed."""
    lines = readme.split("\n")
    for token in reversed(_MARKDOWN.parse(readme)):
        if token.map and token.level == 0:
            start, end = token.map
            if token.type == "code_block":
                lines[start:end] = [fenced(token.content.rstrip("\n"))]
            elif token.type == "html_block" and token.content.lstrip().startswith("<!--") and "-->" in token.content:
                lines[start:end] = [token.content.partition("-->")[2].strip()]
    return "\n".join(lines)


def _escape(match: re.Match[str]) -> str:
    """The replacement for a match, with the same number of lines."""
    if match["kept"]:
        return match["kept"]
    if match["comment"]:
        return "{/* */}" + "\n{/* */}" * match["comment"].count("\n")
    if match["autolink"]:
        return f"[{match['autolink']}](<{match['autolink']}>)"
    if match["line_break"]:
        return "<br />" + "\n" * match["line_break"].count("\n")
    # A bare address is broken up too, or it would swallow the backslash that follows it.
    return "\\" + match[0]
