"""Datasets, the SQL of a query in the run history, and tokens whose large replies are captured."""

import sqlalchemy as sa
from alembic import op

revision = "0007_datasets"
down_revision = "0006_approvals"


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, nullable=False, index=True),
        sa.Column("session_id", sa.Text, nullable=False),
        sa.Column("stored_bytes", sa.BigInteger, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("is_stored", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double, nullable=False, index=True),
    )
    op.add_column("strategy_runs", sa.Column("sql", sa.Text))
    op.add_column("sessions", sa.Column("repeatable_query", sa.Text))
    op.add_column("tokens", sa.Column("capture", sa.Boolean))
