"""Bringing the database up to date, safely when several processes try at once."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, NullPool, create_engine, func, select
from tenacity import retry, retry_if_exception_type, stop_after_delay, wait_random

from app.domain.errors import SettingsError, Unavailable
from app.store.database import NOT_MIGRATED, SQLITE_WAIT_SECONDS, CannotWrite, Database, outages
from app.store.health import folder_fault

_ADVISORY_LOCK = 0x64656570  # any number, as long as every process uses the same


def upgrade(url: URL) -> None:
    """Blocks. Creates or updates the tables, the checkpointer's included."""
    config = Config(attributes={"url": url})
    config.set_main_option("script_location", str(_scripts()).replace("%", "%%"))
    command.upgrade(config, "head")


async def is_current(database: Database) -> bool:
    """A revision that this code does not know is a newer one, as during a rolling upgrade."""
    async with database.read() as connection:
        revision = await connection.run_sync(lambda sync: MigrationContext.configure(sync).get_current_revision())
    return revision is not None and revision not in _older_revisions()


async def require_current(database: Database) -> None:
    if not await is_current(database):
        raise Unavailable(NOT_MIGRATED, code="not_migrated")


def migration_connection(url: URL) -> AbstractContextManager[Connection]:
    """A transaction that no other migration runs beside. The checkpointer's tables are set up with it."""
    return _sqlite_migration(url) if url.get_backend_name() == "sqlite" else _postgres_migration(url)


@cache
def _older_revisions() -> set[str]:
    return {script.revision for script in ScriptDirectory(_scripts()).walk_revisions() if not script.is_head}


def _scripts() -> Path:
    package = Path(__file__).parents[1]
    installed = package / "migrations"
    return installed if installed.is_dir() else package.parent / "migrations"


@contextmanager
def _postgres_migration(url: URL) -> Iterator[Connection]:
    from langgraph.checkpoint.postgres import PostgresSaver

    engine = create_engine(url, poolclass=NullPool)
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as guard:
        # Waiting inside PostgreSQL would deadlock with the checkpointer's CREATE INDEX CONCURRENTLY.
        while not guard.scalar(select(func.pg_try_advisory_lock(_ADVISORY_LOCK))):
            time.sleep(0.1)
        driver: Any = guard.connection.driver_connection
        PostgresSaver(driver).setup()
        with engine.begin() as connection:
            yield connection


@contextmanager
def _sqlite_migration(url: URL) -> Iterator[Connection]:
    path = Path(url.database or "")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _set_up_sqlite(path)
    except (OSError, sqlite3.DatabaseError) as error:
        cause = folder_fault(path) or error
        raise SettingsError(f"RESEARCH_DATA_DIR: cannot keep a database at {path}: {cause}") from error
    options = {"timeout": SQLITE_WAIT_SECONDS, "isolation_level": None}
    engine = create_engine(url.set(drivername="sqlite"), poolclass=NullPool, connect_args=options)
    try:
        with outages(), engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
    except CannotWrite as error:
        raise SettingsError(f"RESEARCH_DATA_DIR: cannot keep a database at {path}: {error.fault}") from error


def _set_up_sqlite(path: Path) -> None:
    from langgraph.checkpoint.sqlite import SqliteSaver

    with closing(sqlite3.connect(path, timeout=SQLITE_WAIT_SECONDS)) as connection:
        # The switch to WAL does not wait for another process's lock: it fails at once.
        retry(
            retry=retry_if_exception_type(sqlite3.OperationalError),
            wait=wait_random(0.01, 0.1),
            stop=stop_after_delay(5),
            reraise=True,
        )(SqliteSaver(connection).setup)()
