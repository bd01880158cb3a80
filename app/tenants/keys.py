"""API keys: each belongs to a tenant, is shown once and is stored as a digest."""

import asyncio
import hashlib
import math
import secrets
import time
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from app.domain.errors import InvalidInput, NotFound
from app.domain.strings import storable
from app.settings.service import ServiceSettings
from app.store.database import Database
from app.store.keys import KeyRecord, add_key, all_keys, change_keys
from app.store.usage import Amounts, spent_this_month

DEFAULT_TENANT = "default"
MAX_TENANT_CHARS = 100
MAX_CAP = 10**15
KEY_PREFIX = "dr_"
# How long another process's change can go unnoticed.
REVOKED_KEY_SECONDS = 1.0
NEW_KEY_SECONDS = 0.1


@dataclass(frozen=True)
class Caller:
    tenant: str
    key_id: str
    read_only: bool = False


KEYLESS = Caller(DEFAULT_TENANT, "none")
CONFIGURED = Caller(DEFAULT_TENANT, "RESEARCH_API_KEY")

# Set for the length of a request, so that whichever route queues a run, the run is charged to the request's key.
current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)


class Keys:
    """Checks run against a copy of the table, so no number of requests or wrong keys can load the database."""

    def __init__(self, database: Database, settings: ServiceSettings) -> None:
        self._database = database
        self._configured = settings.api_key and _digest(settings.api_key.get_secret_value())
        self._required = settings.api_key is not None
        self._callers: dict[str, Caller] = {}  # by digest
        self._copied_at = -math.inf
        self._copying: asyncio.Task[None] | None = None

    async def create(
        self, tenant: str, read_only: bool = False, monthly_usd: float | None = None, monthly_tokens: int | None = None
    ) -> str:
        tenant = tenant.strip()
        if not (0 < len(tenant) <= MAX_TENANT_CHARS and tenant.isprintable()):
            raise InvalidInput(f"A tenant's name has 1 to {MAX_TENANT_CHARS} printable characters.")
        key_id = secrets.token_hex(6)
        key = f"{KEY_PREFIX}{key_id}_{secrets.token_hex(24)}"
        caps = _checked_caps(monthly_usd=monthly_usd, monthly_tokens=monthly_tokens)
        await add_key(
            self._database, KeyRecord(key_id, tenant, _digest(key), datetime.now(UTC), None, read_only, **caps)
        )
        self._copied_at = -math.inf
        return key

    async def revoke(self, name: str) -> list[KeyRecord]:
        """Revoke one key, by its id or the key itself, or all of a tenant's keys."""
        return await self._change(name, revoked_at=datetime.now(UTC))

    async def cap(self, name: str, **caps: float | None) -> list[KeyRecord]:
        """Set `monthly_usd` or `monthly_tokens` on each key so named. None lifts a cap."""
        return await self._change(name, **_checked_caps(**caps))

    async def _change(self, name: str, **values: object) -> list[KeyRecord]:
        name = storable(name).strip()
        if not (changed := await change_keys(self._database, name, _digest(name), **values)):
            shown = "that value" if name.startswith(KEY_PREFIX) else f"the id or tenant {name[:MAX_TENANT_CHARS]!r}"
            raise NotFound(f"No active key has {shown}. `deepresearch keys list` shows them.")
        self._copied_at = -math.inf
        return changed

    async def list(self) -> list[KeyRecord]:
        return await all_keys(self._database)

    async def spent_this_month(self, key_id: str) -> Amounts:
        return await self._database.query(spent_this_month, key_id)

    async def required(self) -> bool:
        """Whether there has ever been a key. A revoked one counts, so that revoking can never open a server."""
        if not self._required:
            await self._copy_if_older(NEW_KEY_SECONDS)
        return self._required

    async def caller_of(self, key: str) -> Caller | None:
        digest = _digest(key)
        if digest == self._configured:
            return CONFIGURED
        await self._copy_if_older(REVOKED_KEY_SECONDS if digest in self._callers else NEW_KEY_SECONDS)
        return self._callers.get(digest)

    async def _copy_if_older(self, seconds: float) -> None:
        if time.monotonic() - self._copied_at > seconds:
            # Waiting requests share one query, and during an outage one timeout.
            if self._copying is None or self._copying.done():
                self._copying = asyncio.create_task(self._copy())
            await asyncio.shield(self._copying)

    async def _copy(self) -> None:
        started = time.monotonic()
        records = await all_keys(self._database)
        self._callers = {key.digest: Caller(key.tenant, key.id, key.read_only) for key in records if not key.revoked_at}
        self._required |= bool(records)
        self._copied_at = started


def _checked_caps(**caps: float | None) -> dict[str, Any]:
    if not all(cap is None or 0 <= cap <= MAX_CAP for cap in caps.values()):
        raise InvalidInput(f"A monthly cap is a number from 0 to {MAX_CAP:,}.")
    return caps


def _digest(key: str) -> str:
    """A key is random and long, so a slow or salted hash would add nothing."""
    return hashlib.sha256(key.encode()).hexdigest()
