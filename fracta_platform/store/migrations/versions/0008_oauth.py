"""OAuth grants, and logins in progress."""

import sqlalchemy as sa
from alembic import op

revision = "0008_oauth"
down_revision = "0007_datasets"


def upgrade() -> None:
    op.create_table(
        "oauth_values",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("server", sa.Text),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("expires_at", sa.Double),
    )
