"""Whether a run was partial, and indexes for filtering the run history."""

import sqlalchemy as sa
from alembic import op

revision = "0009_run_filters"
down_revision = "0008_oauth"


def upgrade() -> None:
    op.add_column("strategy_runs", sa.Column("partial", sa.Boolean))
    for column in ("owner", "caller", "status"):
        op.create_index(f"ix_strategy_runs_{column}_id", "strategy_runs", [column, "id"])
