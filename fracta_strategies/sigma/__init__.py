"""Sigma rules, run in DuckDB: `hunt(db, Records(...), load_rules(texts), log_sources)`."""

from fracta_strategies.sigma.evaluator import HuntResult, hunt
from fracta_strategies.sigma.records import Records
from fracta_strategies.sigma.rules import RuleSet, load_rules
from fracta_strategies.sigma.sources import LogSource

__all__ = ["HuntResult", "LogSource", "Records", "RuleSet", "hunt", "load_rules"]
