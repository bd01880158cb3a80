"""Connections to SQLite or PostgreSQL. An outage leaves here as `Unavailable`."""

import asyncio
import json
import select
import sqlite3
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any, TypeVar, TypeVarTuple

from sqlalchemy import URL, Table, event, exc, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.ext.asyncio import AsyncConnection, create_async_engine

from app.domain.errors import SettingsError, Unavailable
from app.domain.strings import storable
from app.settings.runs import RunSettings

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

NOT_MIGRATED = "The database's tables are missing or out of date. Run `deepresearch migrate`."
APPLICATION = "deepresearch"
STALL_SECONDS = 8  # how long a frozen process can hold a lock
SQLITE_WAIT_SECONDS = 30
TURN_SECONDS = 30  # the longest wait for a free connection

# SQLSTATE prefixes: connection, rollback, resources, operator, system, a stalled transaction.
_PASSING_STATES = ("08", "40", "53", "57", "58", "25P03")
_NO_SUCH_TABLE = "42P01"
_PASSING_SQLITE_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)

FULL = "its disk is full"
READ_ONLY = "it is read-only"
_FAILING = "its disk refused; it may be full, read-only or failing"
# By PostgreSQL's SQLSTATE, or SQLite's code.
_STORAGE_FAULTS: dict[str | int, str] = {
    "53100": FULL,
    "25006": READ_ONLY,
    "58030": _FAILING,
    sqlite3.SQLITE_FULL: FULL,
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_IOERR: _FAILING,
    sqlite3.SQLITE_CANTOPEN: "its file cannot be opened",
}

# Keepalives notice a server that vanished without closing its connections.
_POSTGRES_OPTIONS = {
    "application_name": APPLICATION,
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}

_END_STALLED = text(
    "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
    " WHERE datname = current_database() AND usename = current_user AND application_name = :application"
    " AND state = 'active' AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => :seconds)"
)


class CannotWrite(Unavailable):
    def __init__(self, fault: str) -> None:
        super().__init__(f"The database cannot be written to: {fault}. Nothing is lost; try again when that is mended.")
        self.fault = fault
        self.at = time.monotonic()


def database_url(settings: RunSettings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite+aiosqlite", database=str(settings.data_dir / "research.db"))
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (exc.ArgumentError, ValueError):
        raise SettingsError("DATABASE_URL: not of the form postgresql://user:password@host:port/name") from None
    return url.set(drivername="postgresql+psycopg", query={**_POSTGRES_OPTIONS, **url.query})


class Database:
    def __init__(self, url: URL, connections: int = 10) -> None:
        self.is_sqlite = url.get_backend_name() == "sqlite"
        self.engine = create_async_engine(
            url,
            pool_size=connections,
            max_overflow=0,
            json_serializer=_to_json,
            hide_parameters=True,
            connect_args={"timeout": SQLITE_WAIT_SECONDS} if self.is_sqlite else {},
        )
        event.listen(self.engine.sync_engine, "connect", _prepare_sqlite if self.is_sqlite else _prepare_postgres)
        if not self.is_sqlite:
            event.listen(self.engine.sync_engine, "checkout", _refuse_if_closed)
        # SQLite has one writer. Its own way of waiting is to sleep and try again, which is slow and unfair.
        self._sqlite_writer = asyncio.Lock()
        # The pool lets newcomers overtake, so in a burst some callers would wait until they time out.
        self._turns = asyncio.Semaphore(connections)
        self.last_refusal: CannotWrite | None = None

    @asynccontextmanager
    async def read(self) -> AsyncIterator[AsyncConnection]:
        """A connection outside any transaction: each statement sees its own snapshot."""
        with outages():
            async with self._turn(), self.engine.connect() as connection:
                yield connection if self.is_sqlite else await connection.execution_options(isolation_level="AUTOCOMMIT")

    async def query(self, ask: Callable[[AsyncConnection, *Arguments], Awaitable[T]], *arguments: *Arguments) -> T:
        """A read that finishes even if its caller is cancelled."""

        async def answer() -> T:
            async with self.read() as connection:
                return await ask(connection, *arguments)

        return await uninterrupted(answer())

    @asynccontextmanager
    async def write(self) -> AsyncIterator[AsyncConnection]:
        """A transaction, which commits unless the block raises. Keep it short, and never nest two."""
        with self._noting_refusals(), outages():
            if self.is_sqlite:
                async with self._sqlite_writer, self._turn(), self.engine.begin() as connection:
                    await connection.exec_driver_sql("BEGIN IMMEDIATE")
                    yield connection
            else:
                async with self._turn(), self.engine.begin() as connection:
                    yield connection

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that can take an `on_conflict` clause."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    async def end_stalled_sessions(self) -> None:
        """A process frozen in mid-statement is not idle to PostgreSQL, so no timeout would free its locks."""
        if not self.is_sqlite:
            async with self.read() as connection:
                await connection.execute(_END_STALLED, {"application": APPLICATION, "seconds": STALL_SECONDS})

    async def aclose(self) -> None:
        await self.engine.dispose()

    @contextmanager
    def _noting_refusals(self) -> Iterator[None]:
        try:
            yield
        except CannotWrite as refusal:
            self.last_refusal = CannotWrite(refusal.fault)  # a copy, which keeps no traceback alive
            raise

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(TURN_SECONDS):
                await self._turns.acquire()
        except TimeoutError:
            raise exc.TimeoutError(f"No connection was free for {TURN_SECONDS} seconds") from None
        try:
            yield
        finally:
            self._turns.release()


async def uninterrupted(work: Awaitable[T]) -> T:
    """Let database work finish when its caller is cancelled, since work that is cut off costs its connection."""
    task = asyncio.ensure_future(work)
    task.add_done_callback(lambda _: task.cancelled() or task.exception())  # or asyncio logs an error nobody awaits
    return await asyncio.shield(task)


@contextmanager
def outages() -> Iterator[None]:
    """Raise Unavailable in place of any database error that waiting may cure."""
    try:
        yield
    except Exception as error:
        if isinstance(error, exc.DBAPIError) and getattr(error.orig, "sqlstate", None) == _NO_SUCH_TABLE:
            raise Unavailable(NOT_MIGRATED, code="not_migrated") from error
        if fault := _storage_fault(error):
            raise CannotWrite(fault) from error
        if _is_outage(error):
            raise Unavailable("The database cannot be reached for now. Try again in a few seconds.") from error
        raise


@contextmanager
def explained_outages() -> Iterator[None]:
    """The same at the command line, with the cause, which is not for a tenant to see."""
    try:
        with outages():
            yield
    except Unavailable as outage:
        if outage.code == "not_migrated" or isinstance(outage, CannotWrite):
            raise
        raise Unavailable(f"The database cannot be reached: {cause_of(outage)}. Check DATABASE_URL.") from outage


def cause_of(outage: Unavailable) -> str:
    """The driver's own words, for the operator. They name the host and the user, and never the password."""
    cause = getattr(outage.__cause__, "orig", outage.__cause__)
    return str(cause).partition("\n")[0]


def _storage_fault(error: Exception) -> str | None:
    cause = getattr(error, "orig", error)
    return _STORAGE_FAULTS.get(getattr(cause, "sqlstate", None) or getattr(cause, "sqlite_errorcode", 0) & 0xFF)


def _is_outage(error: BaseException | None) -> bool:
    if isinstance(error, exc.DBAPIError):
        return error.connection_invalidated or _is_outage(error.orig)
    if isinstance(error, sqlite3.OperationalError):
        return error.sqlite_errorcode & 0xFF in _PASSING_SQLITE_CODES
    # Looked up, not imported: the embedded deployment never loads this driver.
    if (psycopg := sys.modules.get("psycopg")) and isinstance(error, psycopg.Error):
        state: str | None = error.sqlstate
        return state.startswith(_PASSING_STATES) if state else isinstance(error, psycopg.OperationalError)
    return isinstance(error, exc.TimeoutError)


def _to_json(value: Any) -> str:
    return storable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def _prepare_sqlite(connection: Any, _: object) -> None:
    connection.isolation_level = None  # `write` begins transactions itself
    cursor = connection.cursor()
    cursor.execute("PRAGMA foreign_keys = ON")
    cursor.execute("PRAGMA synchronous = NORMAL")


def _refuse_if_closed(connection: Any, *_: object) -> None:
    """An idle connection has nothing to read but its server's goodbye. Unlike a ping, this costs no round trip."""
    driver, socket = connection.driver_connection, select.poll()
    if not driver.closed:
        socket.register(driver.fileno(), select.POLLIN)
    if driver.closed or socket.poll(0):
        raise exc.DisconnectionError  # the pool opens another


def _prepare_postgres(connection: Any, _: object) -> None:
    connection.cursor().execute(f"SET idle_in_transaction_session_timeout = '{STALL_SECONDS}s'")
    connection.commit()
