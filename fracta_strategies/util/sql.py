"""Text as SQL, for the places where DuckDB takes no parameter: names, views and settings."""

from collections.abc import Sequence


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def coalesce(values: Sequence[str]) -> str:
    """Of at least one value. DuckDB's own copies even a single one."""
    return f"({values[0]})" if len(values) == 1 else f"coalesce({', '.join(values)})"


def let(name: str, value: str, body: str) -> str:
    """`body`, in which `name` stands for a value that is computed once."""
    return f"list_transform([{value}], lambda {name}: {body})[1]"


def matches(text: str, pattern: str) -> str:
    return f"regexp_full_match({text}, {literal(pattern)})"
