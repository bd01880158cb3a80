"""Which job a run is, with that job's own input."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("runs", sa.Column("kind", sa.Text, nullable=False, server_default="report"))
    op.add_column("runs", sa.Column("input", sa.JSON))
    op.add_column("runs", sa.Column("is_aside", sa.Boolean, nullable=False, server_default=sa.false()))


def downgrade() -> None:
    for name in ("kind", "input", "is_aside"):
        op.drop_column("runs", name)
