"""Texts as sets of English stems, for searching them."""

import re
from functools import lru_cache

MAX_WORD_CHARACTERS = 40  # A longer one is an id or a hash, which has no stem.


def split_words(text: str) -> list[str]:
    """In lower case, taking snake_case and camelCase apart."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z][a-z]|[A-Z]{2})", " ", text).casefold())


def stem(word: str) -> str:
    return word if len(word) > MAX_WORD_CHARACTERS else _stem(word)


def words(text: str) -> set[str]:
    return set(map(stem, set(split_words(text))))


def matches(wanted: set[str], found: set[str]) -> set[str]:
    """The wanted stems that one of those found begins with."""
    return {start for start in wanted if any(word.startswith(start) for word in found)}


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    import snowballstemmer

    return str(snowballstemmer.stemmer("english").stemWord(word))  # A stemmer has state, so threads cannot share one.
