"""Research tables, their rows, and the batch that a row's thread is in."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("threads", sa.Column("batch_id", sa.Text))
    op.create_index("threads_by_batch", "threads", ["batch_id"])
    single: dict[str, Any] = dict.fromkeys(("sqlite_where", "postgresql_where"), sa.text("batch_id IS NULL"))
    op.drop_index("threads_by_age", "threads")
    op.create_index("single_threads_by_age", "threads", ["tenant", "created_at", "id"], **single)
    op.create_index("single_threads_by_status", "threads", ["tenant", "status", "created_at", "id"], **single)
    op.create_table(
        "research_tables",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("key_id", sa.Text),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("row_budget", sa.JSON, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("status_since", sa.Double, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("retries", sa.Integer, nullable=False),
        sa.Column("usage", sa.JSON, nullable=False),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("research_tables_by_age", "research_tables", ["tenant", "created_at", "id"])
    op.create_index("research_tables_to_sweep", "research_tables", ["status", "status_since"])
    op.create_table(
        "table_rows",
        sa.Column("table_id", sa.Text, sa.ForeignKey("research_tables.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("given", sa.JSON, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("thread_id", sa.Text),
        sa.Column("run_id", sa.Text),
        sa.Column("allowance", sa.JSON),
        sa.Column("usage", sa.JSON),
        sa.Column("cells", sa.JSON),
        sa.Column("error", sa.JSON),
    )
    op.create_index("table_rows_by_status", "table_rows", ["status", "table_id", "position"])


def downgrade() -> None:
    op.drop_table("table_rows")
    op.drop_table("research_tables")
    for name in ("threads_by_batch", "single_threads_by_age", "single_threads_by_status"):
        op.drop_index(name, "threads")
    op.create_index("threads_by_age", "threads", ["tenant", "created_at", "id"])
    op.drop_column("threads", "batch_id")
