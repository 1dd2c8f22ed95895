"""Helpers for wording messages."""

from collections.abc import Iterable


def clip(text: str, limit: int) -> str:
    """At most `limit` characters of the text, then how many were cut."""
    if len(text) <= limit:
        return text
    return f"{text[:limit]}... [{len(text) - limit:,} more characters]"


def nearest(word: str, known: Iterable[str]) -> str:
    """A sentence, with a space before it, that suggests the closest known word. Empty where none is close."""
    import difflib

    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def listing(names: Iterable[str], limit: int = 30) -> str:
    """The first names, joined by commas, then how many more there are."""
    every = list(names)
    shown = ", ".join(clip(name, 80) for name in every[:limit]) or "none"
    return shown if len(every) <= limit else f"{shown} and {len(every) - limit:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"
