"""What fields a file has, for drafting a contract from it."""

from fracta_strategies.staging.casting.inference import distinct_names, infer_types
from fracta_strategies.staging.casting.table import reading
from fracta_strategies.staging.files import located, opening
from fracta_strategies.staging.job import StagingJob
from fracta_strategies.staging.reader import Reader

# An object with more fields than this differs from record to record, as CloudTrail's requestParameters do.
MAX_NESTED_FIELDS = 20


def survey(job: StagingJob, location: str, limit: int) -> tuple[dict[str, str], list[str]]:
    """The paths of the first fields, each with a type that all its values fit, and the paths past the limit."""
    with opening(job) as formats:
        readers = formats.readers([file for path in located(location) for file in formats.open(path)])
        paths = distinct_names(reading(readers, lambda: [path for reader in readers for path in _paths(reader)]))
        types = reading(readers, lambda: infer_types(readers, paths[:limit]))
    return dict(zip(paths, types, strict=False)), paths[limit:]


def _paths(reader: Reader) -> list[str]:
    leaves, paths = reader.leaves(), []
    for name in reader.names():
        nested = [leaf for leaf in leaves if leaf.startswith(f"{name}.")]
        paths += nested if name not in leaves and 0 < len(nested) <= MAX_NESTED_FIELDS else [name]
    return paths
