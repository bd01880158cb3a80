"""The table of API keys. It holds their digests, never the keys."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import BigInteger, Boolean, Column, Double, Table, Text, false, or_, select

from app.store.columns import Moment
from app.store.database import Database
from app.store.tables import metadata

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("revoked_at", Moment),
    Column("read_only", Boolean, nullable=False, server_default=false()),
    Column("monthly_usd", Double),
    Column("monthly_tokens", BigInteger),
)


@dataclass(frozen=True)
class KeyRecord:
    id: str
    tenant: str
    digest: str = field(repr=False)
    created_at: datetime
    revoked_at: datetime | None = None
    read_only: bool = False
    monthly_usd: float | None = None
    monthly_tokens: int | None = None


async def add_key(database: Database, record: KeyRecord) -> None:
    async with database.write() as connection:
        await connection.execute(api_keys.insert().values(vars(record)))


async def all_keys(database: Database) -> list[KeyRecord]:
    async with database.read() as connection:
        rows = await connection.execute(select(api_keys).order_by(api_keys.c.created_at))
        return [KeyRecord(**row._mapping) for row in rows]


async def change_keys(database: Database, id_or_tenant: str, digest: str, **values: object) -> list[KeyRecord]:
    """Those that are not revoked."""
    named = or_(api_keys.c.id == id_or_tenant, api_keys.c.tenant == id_or_tenant, api_keys.c.digest == digest)
    change = api_keys.update().where(named, api_keys.c.revoked_at.is_(None)).values(values)
    async with database.write() as connection:
        return [KeyRecord(**row._mapping) for row in await connection.execute(change.returning(api_keys))]
