"""Each unsent webhook gets its receiver's host, and the time of its event."""

from datetime import UTC
from urllib.parse import urlsplit

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_outbox = sa.table("outbox", *map(sa.column, ("thread_id", "event_id", "url", "host")), sa.column("payload", sa.JSON))
_events = sa.table("events", *map(sa.column, ("thread_id", "id")), sa.column("created_at", sa.DateTime(timezone=True)))


def upgrade() -> None:
    op.add_column("outbox", sa.Column("host", sa.Text, nullable=False, server_default=""))
    connection = op.get_bind()
    its_event = (_events.c.thread_id == _outbox.c.thread_id) & (_events.c.id == _outbox.c.event_id)
    for row in connection.execute(sa.select(_outbox, _events.c.created_at).where(its_event)).all():
        happened = row.created_at.replace(tzinfo=row.created_at.tzinfo or UTC).astimezone(UTC)
        connection.execute(
            _outbox.update()
            .where(_outbox.c.thread_id == row.thread_id, _outbox.c.event_id == row.event_id)
            .values(
                host=urlsplit(row.url).netloc.rpartition("@")[2].lower(),
                payload=row.payload | {"timestamp": happened.isoformat()},
            )
        )


def downgrade() -> None:
    op.drop_column("outbox", "host")
