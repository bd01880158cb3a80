"""The SQLite file that holds the documents of an embedded deployment."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

from sqlalchemy import URL, exc
from sqlalchemy.ext.asyncio import AsyncEngine
from tenacity import retry, retry_if_exception_type, retry_if_not_exception_type, stop_after_delay, wait_random

from app.domain.errors import SettingsError, Unavailable
from app.store.database import SQLITE_WAIT_SECONDS, CannotWrite, Database
from app.store.document_tables import metadata

_VERSION = 3
_RETIRED_TABLES = ("document_vocabulary", "document_terms", "document_sections")


@asynccontextmanager
async def open_document_file(path: Path) -> AsyncIterator[AsyncEngine]:
    async with aclosing(Database(URL.create("sqlite+aiosqlite", database=str(path)))) as database:
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            await _create_tables(database)
        except (OSError, exc.DBAPIError, CannotWrite) as error:
            cause = getattr(error, "orig", error)
            raise SettingsError(f"RESEARCH_DATA_DIR: cannot keep the documents' index at {path}: {cause}") from error
        yield database.engine


# SQLite does not wait for another process that is switching the same new file to WAL.
@retry(
    retry=retry_if_exception_type(Unavailable) & retry_if_not_exception_type(CannotWrite),
    wait=wait_random(0, 0.2),
    stop=stop_after_delay(SQLITE_WAIT_SECONDS),
    reraise=True,
)
async def _create_tables(database: Database) -> None:
    async with database.read() as connection:
        await connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        if (await connection.exec_driver_sql("PRAGMA user_version")).scalar_one() >= _VERSION:
            return
    async with database.write() as connection:
        await connection.run_sync(metadata.create_all)
        if "warnings" not in (await connection.exec_driver_sql("SELECT * FROM documents LIMIT 0")).keys():  # noqa: SIM118
            await connection.exec_driver_sql("ALTER TABLE documents ADD COLUMN warnings JSON")
        for table in _RETIRED_TABLES:
            await connection.exec_driver_sql(f"DROP TABLE IF EXISTS {table}")
        await connection.exec_driver_sql(f"PRAGMA user_version = {_VERSION}")
