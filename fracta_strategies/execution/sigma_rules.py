"""Staging a table with `sigma: rules`."""

from pathlib import Path

from fracta_strategies.errors import InputError
from fracta_strategies.execution.job import Environment
from fracta_strategies.sigma.cache import load_cached
from fracta_strategies.sigma.rules import RuleSet
from fracta_strategies.staging.dataset import Dataset
from fracta_strategies.staging.locations import expand_location
from fracta_strategies.staging.pipeline import stage
from fracta_strategies.staging.plan import FileSource, StagingContext, StagingPlan
from fracta_strategies.staging.sigma.rule_files import read_rules


def stage_rules(plan: StagingPlan, staging: StagingContext, environment: Environment) -> tuple[Dataset, RuleSet]:
    """From rule files or, with any other source, from rows of `path` and `text`."""
    source, cache = plan.source, environment.cache_folder
    if not isinstance(source, FileSource):
        dataset = stage(plan, staging)
        query = f"SELECT coalesce(path::VARCHAR, ''), coalesce(text::VARCHAR, '') FROM ({dataset.select})"
        return dataset, load_cached(staging.db.execute(query).fetchall(), cache)
    if not (files := environment.rule_files.get(source.location)):
        try:
            paths = list(map(Path, source.files)) or expand_location(source.location)
        except InputError as error:
            raise InputError(f"Table {plan.name}: {error.message}", table=plan.name, code=error.code) from None
        files = read_rules(plan.name, source.location, paths, cache)
    return files.dataset(source.location, staging.scratch), files.rules
