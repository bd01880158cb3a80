"""A thread's model calls, and what a run needs to wait for a service without a worker."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_RUN_COLUMNS = ("waiting", "outages", "replies")


def upgrade() -> None:
    op.create_table(
        "calls",
        sa.Column("thread_id", sa.Text, sa.ForeignKey("threads.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
    )
    op.create_index("calls_by_age", "calls", ["started_at"])
    op.add_column("threads", sa.Column("not_before", sa.Double, nullable=False, server_default="0"))
    for name in _RUN_COLUMNS:
        op.add_column("runs", sa.Column(name, sa.JSON))


def downgrade() -> None:
    for name in _RUN_COLUMNS:
        op.drop_column("runs", name)
    op.drop_column("threads", "not_before")
    op.drop_table("calls")
