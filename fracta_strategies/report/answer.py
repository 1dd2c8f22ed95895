"""Divides a strategy's result into its verdict, a section for each list or mapping, and the remaining figures.

The only conventions are the library's: `verdict` is a few words, `summary` says why, and `NAME_total` counts a list
that was cut.
"""

from dataclasses import dataclass, field
from typing import Any

from fracta_strategies.report.layout import MAX_PAGE_BYTES, Layout, Node
from fracta_strategies.report.values import MAX_CHARACTERS, heading

MAX_SECTIONS = 30
_MAX_VERDICT_CHARACTERS = 80


@dataclass(frozen=True)
class Section:
    title: str
    body: Node
    length: int | None = None
    """Of a list, as the result has it."""
    total: int | None = None
    """Of a list, before the strategy cut it."""


@dataclass(frozen=True)
class Answer:
    verdict: str = ""
    sections: list[Section] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    """The titles of the lists that have nothing in them."""
    figures: Node | None = None
    summary: str = ""
    """The strategy's own sentence on its verdict."""


def lay_out_answer(result: Any, room: int = MAX_PAGE_BYTES) -> Answer:
    if result is None or result in ([], {}):
        return Answer()
    if isinstance(result, list):
        return Answer(sections=[Section("Rows", Layout(room).node(result), len(result), len(result))])
    if not isinstance(result, dict):
        return Answer(sections=[Section("Result", Layout(room).node(result))])

    rest = dict(result)
    verdict = rest.get("verdict")
    has_verdict = isinstance(verdict, str) and 0 < len(verdict) <= _MAX_VERDICT_CHARACTERS
    if has_verdict:
        del rest["verdict"]
    summary = rest.get("summary")
    has_summary = has_verdict and isinstance(summary, str) and len(summary) <= MAX_CHARACTERS
    summary = rest.pop("summary") if has_summary else ""
    names = [name for name, value in rest.items() if isinstance(value, list) or (isinstance(value, dict) and value)]
    if len(names) > MAX_SECTIONS:  # so many names are data, such as one for each host
        names = []
    share = room // (sum(1 for name in names if rest[name]) + 1)  # so that a long list crowds out no other
    sections, empty = [], []
    for name in names:
        value = rest.pop(name)
        if isinstance(value, dict):
            sections.append(Section(heading(name), Layout(share).node(value)))
        elif total := _take_total(rest, name, len(value)):
            sections.append(Section(heading(name), Layout(share).node(value), len(value), total))
        else:
            empty.append(heading(name))
    figures = Layout(share).node(rest) if rest else None
    return Answer(str(verdict) if has_verdict else "", sections, empty, figures, summary)


def _take_total(members: dict[str, Any], name: str, length: int) -> int:
    """Removes and returns `NAME_total` where it can be the list's full length."""
    total = members.get(f"{name}_total")
    if type(total) is int and total >= length:
        del members[f"{name}_total"]
        return total
    return length
