"""The reference of the event kinds, which ends docs/log-types.md."""

from fracta_strategies.catalogue.markup import code, table
from fracta_strategies.definition.event_kinds import KIND_NAMES, event_kind

MARK = "<!-- Generated from here on by `nox -s docs`, from fracta_strategies/definition/kinds. -->"


def with_kinds(page):
    parts = [page.partition(MARK)[0] + MARK]
    for kind in map(event_kind, KIND_NAMES):
        rows = [
            (code(name), each.type, code(each.semantic), _meaning(each), code(each.ocsf), code(each.ecs))
            for name, each in kind.columns.items()
        ]
        aliases = [
            f"- {code(name)}: {', '.join(map(code, each.aliases))}"
            for name, each in kind.columns.items()
            if each.aliases
        ]
        parts += [
            f"### {kind.name}",
            f"{kind.description} In OCSF: {kind.ocsf}. In ECS: {code(kind.ecs)}.",
            table(("Column", "Type", "Semantic tag", "Meaning", "OCSF", "ECS"), rows),
            "<details><summary>Aliases, for records of no known type</summary>",
            "\n".join(aliases),
            "</details>",
        ]
    return "\n\n".join(parts) + "\n"


def _meaning(column):
    values = f"One of {', '.join(map(code, column.values))}. " if column.values else ""
    return values + " ".join(column.description.split()).replace("|", "\\|")
