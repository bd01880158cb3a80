"""Links that show one run's report to whoever has them. The table holds their digests, never the links."""

import secrets
from datetime import UTC, datetime, timedelta

from pydantic import BaseModel
from sqlalchemy import Column, ForeignKey, Index, Table, Text, select

from app.domain.errors import NotFound
from app.domain.report import Report
from app.store import views
from app.store.columns import Moment, digest
from app.store.database import Database
from app.store.tables import metadata, runs, threads

shares = Table(
    "shares",
    metadata,
    Column("id", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("thread_id", Text, ForeignKey("threads.id", ondelete="CASCADE"), nullable=False),
    Column("run_id", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Index("shares_by_digest", "digest", unique=True),
    Index("shares_by_thread", "thread_id"),
)


class ShareLink(BaseModel):
    id: str
    run_id: str
    created_at: datetime
    expires_at: datetime


async def add_share(
    database: Database, tenant: str, thread_id: str, run_id: str | None, lasts: timedelta
) -> tuple[ShareLink, str]:
    """The share, and the token that opens it."""
    now, token = datetime.now(UTC), secrets.token_urlsafe(32)
    async with database.write() as connection:
        await connection.execute(select(threads.c.id).where(views.owned(tenant, thread_id)).with_for_update())
        main = await views.main_run(connection, tenant, thread_id)
        share = ShareLink(id=secrets.token_hex(8), run_id=run_id or main, created_at=now, expires_at=now + lasts)
        await views.report(connection, tenant, thread_id, share.run_id)  # which raises if there is none
        await connection.execute(shares.delete().where(shares.c.thread_id == thread_id, shares.c.expires_at <= now))
        await connection.execute(shares.insert().values(**dict(share), thread_id=thread_id, digest=digest(token)))
    return share, token


async def open_shares(database: Database, tenant: str, thread_id: str) -> list[ShareLink]:
    query = select(shares).where(shares.c.thread_id == thread_id, shares.c.expires_at > datetime.now(UTC))
    async with database.read() as connection:
        if not await connection.scalar(select(threads.c.id).where(views.owned(tenant, thread_id))):
            raise views.no_such("thread", thread_id)
        return [ShareLink(**row._mapping) for row in await connection.execute(query.order_by(shares.c.created_at))]


async def remove_share(database: Database, tenant: str, thread_id: str, share_id: str) -> None:
    own_thread = select(threads.c.id).where(views.owned(tenant, thread_id))
    removal = shares.delete().where(shares.c.id == share_id, shares.c.thread_id.in_(own_thread))
    async with database.write() as connection:
        if not await connection.scalar(removal.returning(shares.c.id)):
            raise views.no_such("share", share_id)


async def shared_report(database: Database, token: str) -> Report:
    query = select(runs.c.report).join(shares, shares.c.run_id == runs.c.id)
    query = query.where(shares.c.digest == digest(token), shares.c.expires_at > datetime.now(UTC))
    async with database.read() as connection:
        if report := await connection.scalar(query):
            return Report.model_validate(report)
    raise NotFound("This link is wrong, has expired or was revoked. Ask whoever sent it for a new one.")
