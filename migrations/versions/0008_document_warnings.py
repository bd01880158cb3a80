"""What could not be read of each document."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    if op.get_context().dialect.name == "postgresql":
        op.add_column("documents", sa.Column("warnings", sa.JSON))


def downgrade() -> None:
    if op.get_context().dialect.name == "postgresql":
        op.drop_column("documents", "warnings")
