"""An Idempotency-Key makes a retried request happen once. It is remembered for as long as its thread."""

from collections.abc import Awaitable, Callable

from pydantic import BaseModel
from sqlalchemy import insert, select
from sqlalchemy.exc import IntegrityError

from app.domain.errors import InvalidInput, ResearchError
from app.domain.thread import Thread
from app.runs.locked import LockedThread
from app.store import views
from app.store.columns import digest
from app.store.database import Database
from app.store.tables import receipts


class Receipt:
    """One request under its key. Without a key, nothing is remembered."""

    def __init__(
        self, database: Database, tenant: str, key: str | None, thread_id: str | None, *body: BaseModel | None
    ) -> None:
        self._database = database
        self._tenant = tenant
        self._key = key and digest(tenant, key)
        parts = (part.model_dump(mode="json", exclude_defaults=True) for part in body if part)
        self._fingerprint = key and digest(thread_id, *parts)

    async def once(self, act: Callable[[], Awaitable[Thread]]) -> Thread:
        """Call `act`, which must `keep` this receipt, unless it was done before."""
        if earlier := await self._find():
            return earlier
        try:
            return await act()
        except (IntegrityError, ResearchError):
            # A racing retry that got there first shows as a taken key, or as a thread that has moved on.
            if earlier := await self._find():
                return earlier
            raise

    async def keep(self, thread: LockedThread) -> None:
        if self._key:
            row = {"key": self._key, "fingerprint": self._fingerprint, "thread_id": thread.id, "run_id": thread.run_id}
            await thread.connection.execute(insert(receipts), row)

    async def _find(self) -> Thread | None:
        if not self._key:
            return None
        async with self._database.read() as connection:
            row = (await connection.execute(select(receipts).where(receipts.c.key == self._key))).first()
            if row is None:
                return None
            if row.fingerprint != self._fingerprint:
                raise InvalidInput("This Idempotency-Key was used for another request.", code="idempotency_key_reused")
            return await views.thread_as_of(connection, self._tenant, row.run_id)
