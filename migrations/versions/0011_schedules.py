"""Schedules, and what a run leaves to the next."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("runs", sa.Column("memory", sa.JSON))
    op.create_table(
        "schedules",
        sa.Column("thread_id", sa.Text, sa.ForeignKey("threads.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("shown", sa.JSON, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("key_id", sa.Text),
        sa.Column("run_id", sa.Text),
    )
    op.create_index("schedules_by_time", "schedules", ["due_at"])
    op.create_index("schedules_by_run", "schedules", ["run_id"])


def downgrade() -> None:
    op.drop_table("schedules")
    op.drop_column("runs", "memory")
