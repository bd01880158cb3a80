"""Whether the database can take writes, found out without changing it."""

import asyncio
import errno
import time
from pathlib import Path
from tempfile import TemporaryFile

from sqlalchemy import false, update

from app.domain.errors import SettingsError, Unavailable
from app.store.database import FULL, READ_ONLY, CannotWrite, Database
from app.store.tables import tenants

REFUSAL_SECONDS = 10  # PostgreSQL does not tell its free space, so a write that it refused is the only sign
LEAST_FREE_BYTES = 256 * 1024

_FOLDER_FAULTS = dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), FULL)
_FOLDER_FAULTS |= dict.fromkeys((errno.EROFS, errno.EACCES, errno.EPERM), READ_ONLY)
_WRITE_NOTHING = update(tenants).where(false()).values(name=tenants.c.name)


async def check_writable(database: Database) -> None:
    """Raises Unavailable."""
    refusal = database.last_refusal
    if refusal and refusal.fault != READ_ONLY and time.monotonic() - refusal.at < REFUSAL_SECONDS:
        raise CannotWrite(refusal.fault)
    # SQLite uses its log's space again, so a small write can succeed on a full disk.
    if database.is_sqlite and (
        fault := await asyncio.to_thread(folder_fault, Path(database.engine.url.database or ""))
    ):
        raise CannotWrite(fault)
    async with database.write() as connection:
        await connection.execute(_WRITE_NOTHING)


async def refuse_read_only(database: Database) -> None:
    """At the start. A database that is down or full is ridden out, as it would be later."""
    try:
        await check_writable(database)
    except Unavailable as outage:
        if isinstance(outage, CannotWrite) and outage.fault == READ_ONLY:
            setting = "RESEARCH_DATA_DIR" if database.is_sqlite else "DATABASE_URL"
            raise SettingsError(f"{setting}: the database is read-only. Name one that can be written to.") from outage


def folder_fault(path: Path) -> str | None:
    """Blocks. Why nothing can be written beside that file."""
    try:
        with TemporaryFile(dir=path.parent) as file:
            file.write(bytes(LEAST_FREE_BYTES))
    except OSError as error:
        return _FOLDER_FAULTS.get(error.errno or 0)
    return None
