"""Markdown, MDX and Mermaid with an author's text escaped, so that it is never read as markup."""

import re
from collections.abc import Iterable, Sequence

_MARKUP = re.compile(
    r"""
      [\\`*{}\[\]<>|&~$\#]
    | (?<![^\W_])_ | _(?![^\W_])         # inside a word it is only an underscore
    | :(?=//) | (?<=www)\. | @           # an address would turn into a link, and swallow the backslashes in it
    | ^[-+=:] | (?<=\d)[.)](?=\s|$)      # lists and rules
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MODULE = re.compile(r"^(?=import|export)(.)", re.MULTILINE)
_PLAIN_IN_MERMAID = " .,-_()/"


def one_line(value: str) -> str:
    """Runs of white space as one space, and other characters that do not print as their escapes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in " ".join(value.split()))


def text(value: str) -> str:
    """For a paragraph, a heading or a table's cell."""
    return escape_module_syntax(_MARKUP.sub(r"\\\g<0>", one_line(value)))


def paragraphs(value: str) -> str:
    return "\n\n".join(text(paragraph) for paragraph in re.split(r"\n\s*\n", value.strip()))


def code(value: str) -> str:
    """Inline code if a table cell can hold it, otherwise escaped text."""
    line = one_line(value)
    return f"`{line}`" if re.fullmatch(r"[^`|]+", line) else text(line)


def escape_module_syntax(markdown: str) -> str:
    """MDX reads a line that starts with `import` or `export` as JavaScript."""
    return _MODULE.sub(lambda first: f"&#{ord(first[1])};", markdown)


def fenced(content: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", content))])
    return f"{fence}{language}\n{content}\n{fence}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells must be escaped already. Empty columns are left out."""
    columns = [(title, "---", *cells) for title, *cells in zip(header, *rows, strict=True) if any(cells)]
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*columns, strict=True))


def mermaid_label(value: str) -> str:
    shown = "".join(c if c.isalnum() or c in _PLAIN_IN_MERMAID else f"#{ord(c)};" for c in one_line(value))
    # Mermaid finds the statement `direction TB` anywhere on a line, and Markdown in a label.
    shown = re.sub(r"(?<=direction) |^-|(?<=\d)[.)](?= )|\b_|_\b", lambda found: f"#{ord(found[0])};", shown)
    return f'"{shown or " "}"'
