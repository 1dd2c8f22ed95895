"""Names in Cypher, for the places where it takes no parameter: labels, keys and edge types."""

from fracta_strategies.errors import UsageError
from fracta_strategies.util.text import clip


def cypher_name(name: str, kind: str = "name") -> str:
    """The name, quoted. FalkorDB has no way to escape a back-tick in one."""
    if "`" in name or "\0" in name:
        raise UsageError(f"The {kind} {clip(name, 80)!r} has a back-tick or a NUL.", code="invalid_graph_name")
    return f"`{name}`"
