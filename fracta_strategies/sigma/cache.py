"""Parsed rules, cached on disk."""

from pathlib import Path

from fracta_strategies.sigma.rules import RuleSet, cache_key, load_rules
from fracta_strategies.util.cache_file import read_cache, write_cache

FILE_NAME = "sigma-rules.json"


def load_cached(texts: list[tuple[str, str]], folder: Path | None) -> RuleSet:
    cache = read_cache(folder / FILE_NAME) if folder else {}
    known = len(cache)
    rules = load_rules(texts, cache)
    if folder and len(cache) > known:
        write_cache(folder / FILE_NAME, cache, latest=(cache_key(text) for _, text in texts))
    return rules
