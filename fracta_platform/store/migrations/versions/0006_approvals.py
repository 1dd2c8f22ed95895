"""Which code an operator promoted by hand, and which a model wrote. Both are filled from the history of changes."""

import sqlalchemy as sa
from alembic import op

revision = "0006_approvals"
down_revision = "0005_agents"


def upgrade() -> None:
    op.create_table(
        "strategy_approvals",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("code_sha256", sa.Text, primary_key=True),
        sa.Column("time", sa.Double, nullable=False),
        sa.Column("files", sa.Text),
    )
    op.create_table("strategy_model_code", sa.Column("code_sha256", sa.Text, primary_key=True))
    op.create_table("strategy_merged_paths", sa.Column("path", sa.Text, primary_key=True))
    op.execute(
        "INSERT INTO strategy_approvals (name, code_sha256, time) "
        "SELECT name, code_sha256, max(time) FROM strategy_changes "
        "WHERE event = 'promoted' AND actor <> '(automatic)' AND code_sha256 IS NOT NULL GROUP BY name, code_sha256"
    )
    op.execute(
        "INSERT INTO strategy_model_code (code_sha256) "
        "SELECT DISTINCT code_sha256 FROM strategy_changes WHERE event = 'created' AND code_sha256 IS NOT NULL"
    )
