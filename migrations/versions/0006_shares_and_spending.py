"""Share links, limits on keys, and the books of what runs spend, opened with the runs that are stored."""

from datetime import UTC
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

_threads = sa.table("threads", sa.column("id"), sa.column("tenant"))
_runs = sa.table(
    "runs",
    *map(sa.column, ("id", "thread_id", "status")),
    sa.column("usage", sa.JSON),
    sa.column("created_at", sa.DateTime(timezone=True)),
)


def upgrade() -> None:
    op.add_column("api_keys", sa.Column("read_only", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("api_keys", sa.Column("monthly_usd", sa.Double))
    op.add_column("api_keys", sa.Column("monthly_tokens", sa.BigInteger))
    op.add_column("threads", sa.Column("key_id", sa.Text))
    op.create_table(
        "shares",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("thread_id", sa.Text, sa.ForeignKey("threads.id", ondelete="CASCADE"), nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_index("shares_by_digest", "shares", ["digest"], unique=True)
    op.create_index("shares_by_thread", "shares", ["thread_id"])
    spending = op.create_table(
        "spending",
        sa.Column("run_id", sa.Text, primary_key=True),
        sa.Column("day", sa.Date, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("model", sa.Text, primary_key=True),
        sa.Column("tenant", sa.Text, nullable=False),
        sa.Column("input_tokens", sa.BigInteger, nullable=False),
        sa.Column("output_tokens", sa.BigInteger, nullable=False),
        sa.Column("searches", sa.Integer, nullable=False),
        sa.Column("cost_usd", sa.Double),
    )
    stored = sa.select(_runs, _threads.c.tenant).where(_threads.c.id == _runs.c.thread_id)
    for batch in op.get_bind().execute(stored).partitions(1_000):
        op.bulk_insert(spending, [_entry(run) for run in batch if run.status != "queued" or run.usage["model_calls"]])
    op.create_index("spending_by_tenant", "spending", ["tenant", "day"])
    op.create_index("spending_by_key", "spending", ["key", "day"])


def _entry(run: sa.Row[Any]) -> dict[str, Any]:
    """Neither a run's key nor its models were recorded."""
    used_a_model = run.usage["model_calls"] > 0
    return {
        "run_id": run.id,
        "day": run.created_at.replace(tzinfo=run.created_at.tzinfo or UTC).astimezone(UTC).date(),
        "key": "unknown",
        "model": "unknown" if used_a_model else "none",
        "tenant": run.tenant,
        **{name: run.usage[name] for name in ("input_tokens", "output_tokens", "searches")},
        "cost_usd": run.usage["cost_usd"] if used_a_model else 0,
    }


def downgrade() -> None:
    op.drop_table("spending")
    op.drop_table("shares")
    op.drop_column("threads", "key_id")
    for column in ("monthly_tokens", "monthly_usd", "read_only"):
        op.drop_column("api_keys", column)
