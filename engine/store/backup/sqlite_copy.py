"""Consistent copies of a store that crawls may be writing to. A copy is one SQLite file, whatever the original."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import NullPool, Table, create_engine, func, literal, select, text
from sqlalchemy.engine import URL

from engine.errors import Unavailable
from engine.store import damage, schema
from engine.store.backup import postgres_transfer
from engine.store.crawl import pages, snapshots
from engine.store.database import Connection, Store, chunks
from engine.store.indexing import index_record
from engine.store.tables import metadata
from engine.store.tables.crawl import facts, jobs, leases


@contextmanager
def at_one_moment(store: Store) -> Iterator[Connection]:
    """A read transaction: it sees the store as it is now, and blocks no writer."""
    with store.read() as db:
        db.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY" if store.shared else "BEGIN")
        yield db


def write_copy(store: Store, path: Path) -> None:
    """Copy the store into `path`, which is an empty file."""
    if not store.shared:
        with store.read() as db:
            db.exec_driver_sql("VACUUM INTO ?", (str(path),))
        return
    engine = create_engine(URL.create("sqlite", database=str(path)))
    with at_one_moment(store) as old, engine.begin() as new:
        schema.upgrade(new)
        for table in metadata.sorted_tables:
            _copy_table(old, new, table)
    engine.dispose()


def _copy_table(old: Connection, new: Connection, table: Table) -> None:
    for rows in old.execute(select(table), execution_options={"yield_per": 200}).mappings().partitions():
        new.execute(table.insert(), [dict(row) for row in rows])
    if (column := table.autoincrement_column) is not None:
        # New rows must not take the id of an erased one, which the index queue or a click may still name.
        last = old.scalar(
            select(func.pg_sequence_last_value(text("CAST(pg_get_serial_sequence(:t, :c) AS regclass)"))),
            {"t": table.name, "c": column.name},
        )
        new.exec_driver_sql("DELETE FROM sqlite_sequence WHERE name = ?", (table.name,))
        new.exec_driver_sql("INSERT INTO sqlite_sequence VALUES (?, ?)", (table.name, last or 0))


def first_fault(path: Path) -> str | None:
    """What is wrong with the tables or indexes in a store's file, if anything."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            [verdict] = connection.execute("PRAGMA integrity_check(1)").fetchone()
            connection.execute("SELECT version_num FROM alembic_version")
    except sqlite3.DatabaseError as error:
        return str(error)
    return None if verdict == "ok" else " ".join(verdict.split())


def damaged_urls(path: Path) -> list[str]:
    """The pages of a copy whose snapshots can't be read."""
    with create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool).connect() as db:
        found = [one for chunk in chunks(damage.snapshot_ids(db), 200) for one in snapshots.find_damaged(db, chunk)]
        return sorted(page.url for page in pages.by_ids(db, found).values())


def is_unused(db: Connection) -> bool:
    return not any(
        db.scalar(select(literal(1)).select_from(table).limit(1))
        for table in metadata.sorted_tables
        if table is not facts
    )


def load_copy(copy: Store, target: Store) -> None:
    """Fill an unused store, all or nothing. Jobs that were running when the copy was made are left out."""
    with copy.write() as db:
        db.execute(leases.delete())
        db.execute(jobs.delete())
        if not index_record.is_embedded(db):
            # The cluster's index may have moved on since the backup, or be in use by the original installation.
            index_record.erase(db)
    if target.shared:
        postgres_transfer.copy(copy, target, lambda table, rows: None)
        return
    try:
        with copy.read() as old, target.read() as new:
            old.connection.backup(new.connection.driver_connection)
    except sqlite3.Error as error:
        raise Unavailable(f"Can't write {target.location}: {error}. Nothing was restored.") from None
