"""Every run, the trust that runs and operators have given, and each change of status."""

import sqlalchemy as sa

from fracta_platform.store.database import metadata

_SERIAL = sa.BigInteger().with_variant(sa.Integer, "sqlite")

runs = sa.Table(
    "strategy_runs",
    metadata,
    sa.Column("id", _SERIAL, primary_key=True),
    sa.Column("session_id", sa.Text, nullable=False, unique=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("code_sha256", sa.Text, nullable=False),
    sa.Column("binding_sha256", sa.Text, nullable=False),
    sa.Column("caller", sa.Text, nullable=False),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("note", sa.Text),
    sa.Column("seconds", sa.Double, nullable=False),
    sa.Column("rows", sa.BigInteger, nullable=False),
    sa.Column("staged_bytes", sa.BigInteger, nullable=False),
    sa.Column("returned_bytes", sa.BigInteger, nullable=False),
    sa.Column("sql", sa.Text),
    sa.Column("partial", sa.Boolean),
    sa.Index(None, "name", "id"),
    sa.Index(None, "owner", "id"),
    sa.Index(None, "caller", "id"),
    sa.Index(None, "status", "id"),
)

# The scores are updated as each run ends, so nothing but `fracta runs` ever reads the history.
trust = sa.Table(
    "strategy_trust",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("code_sha256", sa.Text, primary_key=True),
    sa.Column("binding_sha256", sa.Text, primary_key=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("run_count", sa.BigInteger, nullable=False),
    sa.Column("reliability", sa.Double),
    sa.Column("median_seconds", sa.Double),
    sa.Column("composite_score", sa.Double),
    sa.Column("last_run_at", sa.Double),
    sa.Column("recent", sa.JSON, nullable=False),
)

deprecations = sa.Table(
    "strategy_deprecations",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("idle_since", sa.Double, nullable=False),
    sa.Column("retired", sa.Boolean, nullable=False),
)

# The names that `strategy_create` has written, and who last did so.
created = sa.Table(
    "strategy_created",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("caller", sa.Text, nullable=False),
)

changes = sa.Table(
    "strategy_changes",
    metadata,
    sa.Column("id", _SERIAL, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("name", sa.Text, nullable=False, index=True),
    sa.Column("event", sa.Text, nullable=False),
    sa.Column("actor", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("version", sa.Text),
    sa.Column("code_sha256", sa.Text),
    sa.Column("binding_sha256", sa.Text),
)

# The code that an operator promoted by hand. A name's latest row keeps its files, for `fracta strategy diff`.
approvals = sa.Table(
    "strategy_approvals",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("code_sha256", sa.Text, primary_key=True),
    sa.Column("time", sa.Double, nullable=False),
    sa.Column("files", sa.Text),
)

# Code that a model wrote. It stays so after its strategy is removed.
model_code = sa.Table("strategy_model_code", metadata, sa.Column("code_sha256", sa.Text, primary_key=True))

# The files that merges changed, where no operator made the merge.
merged_paths = sa.Table("strategy_merged_paths", metadata, sa.Column("path", sa.Text, primary_key=True))
