"""Connections and transactions, the same on SQLite and PostgreSQL."""

import json
import weakref
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, Self, TypeVar

from sqlalchemy import (
    URL,
    ColumnElement,
    Connection,
    Engine,
    NullPool,
    Table,
    Text,
    bindparam,
    create_engine,
    event,
    make_url,
    true,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, DatabaseError, DBAPIError, InterfaceError, OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from engine.config import Settings
from engine.errors import BadInput, Unavailable
from engine.store import schema, sqlite_file
from engine.store.sqlite_file import STORE_FILE

__all__ = [
    "STORE_FILE",
    "Connection",
    "SiteIds",
    "Store",
    "among",
    "chunks",
    "one_of",
    "upsert",
]

T = TypeVar("T")
SiteIds = Collection[int] | None  # None stands for every site


class Store:
    """Hands out connections. The other modules of this package are functions that take one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.shared = settings.database_url is not None
        self._file = settings.home / STORE_FILE
        try:
            # Snapshots of protected sites live here.
            settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self.shared:
                sqlite_file.ensure_exists(self._file)
        except OSError as error:
            raise Unavailable(f"Can't use {settings.home} as ORBWEAVE_HOME: {error.strerror}.") from None
        self.read_only = not self.shared and sqlite_file.is_read_only(self._file)
        self.engine = _connect(settings, read_only=self.read_only)
        # Closing the last connection moves SQLite's log into the file, which is then whole by itself.
        weakref.finalize(self, self.engine.dispose)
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
        if self.read_only:
            raise Unavailable(f"Can't write to the store at {self.location}: the file or its folder is read-only.")
        with self._explained(), self.engine.begin() as db:
            if not self.shared:
                # Taking the lock first makes writers queue. Taking it late makes them fail.
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    def check(self) -> None:
        """Raise Unavailable unless the store can be opened afresh. An open connection may not notice a lost file."""
        if not self.shared:
            sqlite_file.check(self._file)
        with self.read() as db:
            schema.is_current(db)

    def forget_deleted(self) -> None:
        """Empty SQLite's write-ahead log, which may still hold deleted rows."""
        if not self.shared:
            with self.read() as db:
                db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def close(self) -> None:
        self.engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _upgrade(self) -> None:
        if self.read_only:
            raise Unavailable(
                f"The store at {self.location} has an older format, and is read-only, so it can't be upgraded. "
                "Copy the home folder to a writable place, and set ORBWEAVE_HOME to that."
            )
        if not self.shared:
            # Backups are not in this mode, and one may have been copied into place by hand.
            with self.read() as db:
                db.exec_driver_sql("PRAGMA journal_mode=WAL").close()  # an open answer would make the commit fail
        with self.write() as db:
            schema.upgrade(db)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            if not isinstance(error, OperationalError | InterfaceError) and type(error) is not DatabaseError:
                raise
            if not self.shared:
                raise sqlite_file.explain(self._file, error.orig) from error
            cause = str(error.orig).partition("\n")[0]
            raise Unavailable(f"Can't use the store at {self.location}: {cause}.") from error


def _connect(settings: Settings, *, read_only: bool) -> Engine:
    create = partial(create_engine, hide_parameters=True, json_serializer=partial(json.dumps, ensure_ascii=False))
    # A read-only connection may not see later changes to the file, so it is never reused.
    create = partial(create, poolclass=NullPool) if read_only else partial(create, max_overflow=40)
    if settings.database_url is None:
        file = settings.home / STORE_FILE
        url = URL.create("sqlite", database=str(file))
        # A connection's cache is emptied when another one writes, so the connection that was used last goes first.
        pooling = {} if read_only else {"pool_use_lifo": True}
        return create(url, creator=partial(sqlite_file.connect, file, read_only=read_only), **pooling)
    try:
        url = make_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        url = URL.create("unknown")
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise BadInput("ORBWEAVE_DATABASE_URL should look like postgresql://user:password@host/database.")
    # A pooler such as PgBouncer may run each transaction in another session, where a prepared statement is unknown.
    options = {"connect_timeout": 10, "client_encoding": "utf8", "prepare_threshold": None}
    engine = create(url.set(drivername="postgresql+psycopg"), pool_pre_ping=True, connect_args=options)
    event.listen(engine, "connect", _require_unicode)
    return engine


def _require_unicode(connection: Any, _record: object) -> None:
    """Refuse a database whose encoding can't hold Unicode. SQL_ASCII passes, since it stores any bytes unchanged."""
    if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII", None):
        raise BadInput(
            f"The database's encoding is {encoding}, which can't hold every page's text. "
            "Use one that is made with: CREATE DATABASE orbweave ENCODING 'UTF8' TEMPLATE template0"
        )


def upsert(db: Connection, table: Table) -> sqlite.Insert:
    """An INSERT that takes `on_conflict_do_nothing` and `on_conflict_do_update` on either database."""
    if db.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)  # type: ignore[return-value]


def among(column: ColumnElement[int], site_ids: SiteIds) -> ColumnElement[bool]:
    return true() if site_ids is None else column.in_(sorted(site_ids))


def one_of(db: Connection, column: ColumnElement[int], values: Iterable[int]) -> ColumnElement[bool]:
    """The same as `column.in_(values)`, for statements that run for every page or link.

    SQLite gets the numbers as one JSON text. A parameter for each would cost more than finding its row.
    """
    if db.dialect.name != "sqlite":
        return column.in_(list(values))
    listed = bindparam(None, json.dumps(list(values)), Text)
    return column.bool_op("IN")(_JsonValues(listed))


class _JsonValues(FunctionElement[int]):
    inherit_cache = True


@compiles(_JsonValues)
def _compile_json_values(element: _JsonValues, compiler: SQLCompiler, **options: Any) -> str:
    return f"(SELECT value FROM json_each({compiler.process(element.clauses, **options)}))"


def chunks(values: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Lists short enough for an IN clause."""
    remaining = iter(values)
    while chunk := list(islice(remaining, size)):
        yield chunk
