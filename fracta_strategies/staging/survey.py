"""The fields of a source, for drafting a contract from it."""

from fracta_strategies.staging.casting.inference import distinct_names, infer_types
from fracta_strategies.staging.pipeline import format_context, open_source
from fracta_strategies.staging.plan import StagingContext, StagingPlan
from fracta_strategies.staging.reader import Reader
from fracta_strategies.staging.recovery import with_recovery

# An object with more fields than this differs from record to record, as CloudTrail's requestParameters do.
MAX_NESTED_FIELDS = 20


def survey(plan: StagingPlan, staging: StagingContext, limit: int) -> tuple[dict[str, str], list[str]]:
    """The paths of the first fields, each with a type that all its values fit, and the paths past the limit."""
    with format_context(plan, staging) as context:
        readers = context.readers(open_source(context)[0])
        paths = distinct_names(with_recovery(readers, lambda: [path for reader in readers for path in _paths(reader)]))
        types = with_recovery(readers, lambda: infer_types(readers, paths[:limit]))
    return dict(zip(paths, types, strict=False)), paths[limit:]


def _paths(reader: Reader) -> list[str]:
    leaves, paths = reader.leaves(), []
    for name in reader.names():
        nested = [leaf for leaf in leaves if leaf.startswith(f"{name}.")]
        paths += nested if name not in leaves and 0 < len(nested) <= MAX_NESTED_FIELDS else [name]
    return paths
