"""Text as SQL, for the places where DuckDB takes no parameter: names, views and settings."""


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
