"""What runs have spent, by day, key and model. It refers to no other table, so it outlives their threads."""

from datetime import UTC, date, datetime
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import BigInteger, Column, Date, Double, Index, Integer, Table, Text, case, func, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection

from app.domain.usage import Usage
from app.store.tables import metadata

UNKNOWN = "unknown"  # the key or the model of a run from before they were recorded
NO_MODEL = "none"

Grouping = Literal["day", "key", "model"]

spending = Table(
    "spending",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("day", Date, primary_key=True),  # in UTC
    Column("key", Text, primary_key=True),
    Column("model", Text, primary_key=True),
    Column("tenant", Text, nullable=False),
    Column("input_tokens", BigInteger, nullable=False),
    Column("output_tokens", BigInteger, nullable=False),
    Column("searches", Integer, nullable=False),
    Column("cost_usd", Double),  # null where a price is unknown
    Index("spending_by_tenant", "tenant", "day"),
    Index("spending_by_key", "key", "day"),
)

_AMOUNTS = spending.c["input_tokens", "output_tokens", "searches", "cost_usd"]
_COUNTS = [func.coalesce(func.sum(column), 0).label(column.name) for column in _AMOUNTS[:3]]
_KNOWN_COST = func.coalesce(func.sum(spending.c.cost_usd), 0)


class Amounts(BaseModel):
    input_tokens: int = 0
    output_tokens: int = 0
    searches: int = 0
    cost_usd: float | None = 0

    def __sub__(self, other: "Amounts") -> "Amounts":
        return Amounts(
            input_tokens=self.input_tokens - other.input_tokens,
            output_tokens=self.output_tokens - other.output_tokens,
            searches=self.searches - other.searches,
            cost_usd=None if self.cost_usd is None else self.cost_usd - (other.cost_usd or 0),
        )

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class UsageGroup(Amounts):
    """`runs` counts those that spent in the group. `cost_usd` is null if any price in it is unknown."""

    group: str
    runs: int


async def book(connection: AsyncConnection, tenant: str, key: str | None, run_id: str, usage: Usage) -> None:
    """Enter under today what the run has spent beyond its entries so far, so booking twice is harmless."""
    so_far = select(spending.c.model, *_COUNTS, _KNOWN_COST.label("cost_usd")).where(spending.c.run_id == run_id)
    booked = {row.model: Amounts(**row._mapping) for row in await connection.execute(so_far.group_by(spending.c.model))}
    place = {"run_id": run_id, "day": datetime.now(UTC).date(), "key": key or UNKNOWN, "tenant": tenant}
    entries = [place | dict(amounts) | {"model": model} for model, amounts in _unbooked(usage, booked).items()]
    if entries:
        insert = (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(spending)
        added = {column.name: column + insert.excluded[column.name] for column in _AMOUNTS}
        await connection.execute(insert.on_conflict_do_update(spending.primary_key, set_=added), entries)


def _unbooked(usage: Usage, booked: dict[str, Amounts]) -> dict[str, Amounts]:
    """Searches go with the run's first model, which planned them. A run's first entry is made even if it is empty."""
    new = {model: Amounts(**dict(used)) - booked.get(model, Amounts()) for model, used in usage.models.items()}
    rest = Amounts(**dict(usage))
    for amounts in (*booked.values(), *new.values()):
        rest -= amounts
    if rest.tokens > 0:
        new[UNKNOWN] = rest.model_copy(update={"searches": 0})
    new.setdefault(next(iter(new or booked), NO_MODEL), Amounts()).searches = rest.searches
    return {model: amounts for model, amounts in new.items() if amounts.tokens or amounts.searches or not booked}


async def totals(
    connection: AsyncConnection, tenant: str, grouping: Grouping | None, since: date, until: date
) -> list[UsageGroup]:
    cost = case((func.count() == func.count(spending.c.cost_usd), _KNOWN_COST)).label("cost_usd")
    query = select(func.count(spending.c.run_id.distinct()).label("runs"), *_COUNTS, cost)
    query = query.where(spending.c.tenant == tenant, spending.c.day.between(since, until))
    if grouping:
        query = query.add_columns(spending.c[grouping]).group_by(spending.c[grouping]).order_by(spending.c[grouping])
    rows = (await connection.execute(query)).mappings()
    groups = [UsageGroup(**row, group=str(row[grouping]) if grouping else "total") for row in rows]
    for group in groups:
        group.cost_usd = group.cost_usd and round(group.cost_usd, 8)  # without the noise of a sum of floats
    return groups


async def spent_this_month(connection: AsyncConnection, key: str) -> Amounts:
    """By one key, with the dollars that are known."""
    first = datetime.now(UTC).date().replace(day=1)
    query = select(*_COUNTS, _KNOWN_COST.label("cost_usd")).where(spending.c.key == key, spending.c.day >= first)
    return Amounts(**(await connection.execute(query)).mappings().one())
