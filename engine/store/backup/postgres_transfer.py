"""Copying an embedded store into PostgreSQL, table by table."""

from collections.abc import Callable

from sqlalchemy import Table, func, select

from engine.errors import Unavailable
from engine.store.database import Connection, Store
from engine.store.tables import metadata
from engine.store.tables.crawl import facts


def copy(source: Store, target: Store, on_table: Callable[[str, int], None]) -> None:
    """Fill an unused target with the source as it is at one moment. An interrupted copy leaves it unused."""
    import psycopg

    with source.read() as old, target.write() as new:
        old.exec_driver_sql("BEGIN")
        new.execute(facts.delete())  # some are written as soon as any command opens a store
        for table in metadata.sorted_tables:
            try:
                on_table(table.name, _copy_rows(old, new, table))
            except psycopg.Error as error:
                cause = str(error).partition("\n")[0]
                raise Unavailable(
                    f"Can't copy {table.name} to {target.location}: {cause}. Nothing was moved."
                ) from None
            _continue_ids(old, new, table)
            # Without statistics, PostgreSQL would plan the index build as if the tables were empty.
            new.exec_driver_sql(f'ANALYZE "{table.name}"')


def _copy_rows(old: Connection, new: Connection, table: Table) -> int:
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    count = 0
    # COPY reads SQLite's own values as they are: 0 and 1 for booleans, and text for JSON.
    with new.connection.cursor().copy(f'COPY "{table.name}" ({names}) FROM STDIN') as rows:
        for row in old.exec_driver_sql(f'SELECT {names} FROM "{table.name}"'):
            # Only SQLite's text can hold a NUL.
            rows.write_row([value.replace("\0", "\ufffd") if isinstance(value, str) else value for value in row])
            count += 1
    return count


def _continue_ids(old: Connection, new: Connection, table: Table) -> None:
    """Advance the id sequences, so that new rows can't reuse an erased id, which the index may still hold."""
    if (column := table.autoincrement_column) is None:
        return
    ever = old.exec_driver_sql("SELECT seq FROM sqlite_sequence WHERE name = ?", (table.name,)).scalar()
    if last := ever or old.scalar(select(func.max(column))):
        new.execute(select(func.setval(func.pg_get_serial_sequence(table.name, column.name), last)))
