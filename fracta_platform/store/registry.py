"""The registered backend servers, and the tools that an operator has switched off. No row holds a secret."""

from dataclasses import asdict, dataclass
from typing import Any

import sqlalchemy as sa

from fracta_platform.store.database import metadata, upsert

servers = sa.Table(
    "registry_servers",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("address", sa.Text, nullable=False),
    sa.Column("definition", sa.JSON(none_as_null=True)),
    sa.Column("declared", sa.Boolean, nullable=False),
    sa.Column("seed", sa.Text),
    sa.Column("removed", sa.Boolean, nullable=False),
)

disabled_tools = sa.Table(
    "registry_disabled_tools",
    metadata,
    sa.Column("server", sa.Text, primary_key=True),
    sa.Column("tool", sa.Text, primary_key=True),
)


@dataclass(frozen=True)
class ServerRow:
    name: str
    address: str
    """Its command or host, without arguments or credentials."""
    definition: dict[str, Any] | None
    """None where it contains a literal credential, and so is read from a file."""
    declared: bool
    """Whether the definition is that of fracta.yaml."""
    seed: str | None = None
    """A digest of its entry in fracta.yaml, as last seen."""
    removed: bool = False


def all_servers(db: sa.Connection) -> dict[str, ServerRow]:
    return {row.name: ServerRow(**row._mapping) for row in db.execute(servers.select().order_by(servers.c.name))}


def put_server(db: sa.Connection, row: ServerRow) -> None:
    values = asdict(row)
    db.execute(upsert(db, servers).values(values).on_conflict_do_update(index_elements=["name"], set_=values))


def delete_server(db: sa.Connection, name: str) -> None:
    db.execute(servers.delete().where(servers.c.name == name))


def all_disabled(db: sa.Connection) -> set[tuple[str, str]]:
    return {(row.server, row.tool) for row in db.execute(disabled_tools.select())}


def set_disabled(db: sa.Connection, server: str, tool: str, disabled: bool) -> None:
    """The switch outlives its server, so that removing and adding one never turns a tool back on."""
    if disabled:
        db.execute(upsert(db, disabled_tools).values(server=server, tool=tool).on_conflict_do_nothing())
    else:
        db.execute(disabled_tools.delete().where(disabled_tools.c.server == server, disabled_tools.c.tool == tool))
