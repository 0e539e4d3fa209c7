"""Connections and transactions, the same on SQLite and PostgreSQL."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, Self, TypeVar

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, make_url
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, DBAPIError, InterfaceError, OperationalError

from engine.config import Settings
from engine.errors import BadInput, Unavailable
from engine.store import schema

__all__ = ["Connection", "Store", "chunks", "insert_rows", "placeholder", "upsert"]

T = TypeVar("T")

STORE_FILE = "store.sqlite"
LOCK_WAIT_SECONDS = 120


class Store:
    """Hands out connections. The other modules of this package are functions that take one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        try:
            # Snapshots of protected sites live here.
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise Unavailable(f"Can't use {settings.home} as ORBWEAVE_HOME: {error.strerror}.") from None
        self.shared = settings.database_url is not None
        self.engine = _connect(settings)
        self.location = self.engine.url.set(query={}).render_as_string() if self.shared else self.engine.url.database
        with self.read() as db:
            current = schema.is_current(db)
        if not current:
            self._upgrade()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with self._explained(), self.engine.connect() as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. Keep it short: on SQLite, every other writer waits for it."""
        with self._explained(), self.engine.begin() as db:
            if not self.shared:
                # Taking the lock first makes writers queue. Taking it late makes them fail.
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    def forget_deleted(self) -> None:
        """Empty SQLite's log, in which deleted rows linger."""
        if not self.shared:
            with self.read() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _upgrade(self) -> None:
        from filelock import FileLock

        # SQLite doesn't queue a change of journal mode, so two first runs would collide without the file lock.
        with FileLock(self.settings.home / "upgrade.lock"):
            if not self.shared:
                with self.read() as db:
                    db.exec_driver_sql("PRAGMA journal_mode=WAL")
            with self.write() as db:
                schema.upgrade(db)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            if not isinstance(error, OperationalError | InterfaceError) and type(error) is not DatabaseError:
                raise
            cause = str(error.orig).partition("\n")[0]
            raise Unavailable(f"Can't use the store at {self.location}: {cause}.") from error


def _connect(settings: Settings) -> Engine:
    create = partial(
        create_engine, hide_parameters=True, json_serializer=partial(json.dumps, ensure_ascii=False), max_overflow=40
    )
    if settings.database_url is None:
        url = URL.create("sqlite", database=str(settings.home / STORE_FILE))
        engine = create(url, connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None})
        event.listen(engine, "connect", _tune_sqlite)
        return engine
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise BadInput("ORBWEAVE_DATABASE_URL should look like postgresql://user:password@host/database.")
    return create(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, connect_args={"connect_timeout": 10})


def _tune_sqlite(connection: Any, _record: object) -> None:
    for pragma in ("synchronous=NORMAL", "foreign_keys=ON", "cache_size=-48000", "wal_autocheckpoint=10000"):
        connection.execute(f"PRAGMA {pragma}")


def upsert(db: Connection, table: Table) -> sqlite.Insert:
    """An INSERT that takes `on_conflict_do_nothing` and `on_conflict_do_update` on either database."""
    if db.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)  # type: ignore[return-value]


def placeholder(db: Connection) -> str:
    """What stands for a value in SQL that goes straight to the driver."""
    return "?" if db.dialect.name == "sqlite" else "%s"


def insert_rows(db: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert whole rows of plain values, several times as fast as a statement with named parameters."""
    if rows:
        slots = ", ".join([placeholder(db)] * len(table.columns))
        names = ", ".join(f'"{column.name}"' for column in table.columns)
        db.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES ({slots})", list(rows))


def chunks(values: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Lists short enough for an IN clause."""
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk
