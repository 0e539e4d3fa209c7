"""Reads and writes many rows with few calls of the database's driver.

SQLite's driver takes the interpreter's lock again after each statement, and for each row that it gives. A crawl can
fetch pages beside a long call, but not beside many short ones.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain
from typing import Any

from sqlalchemy import ColumnElement, Table, Text, func, select

from engine.store.database import Connection, chunks

# There are only a few sizes, so that SQLite prepares each statement once. PostgreSQL is slower with longer ones.
_ROWS_PER_STATEMENT = {"sqlite": (1000, 50, 1), "postgresql": (50, 1)}


def placeholder(db: Connection) -> str:
    """The driver's parameter marker, for SQL that bypasses SQLAlchemy."""
    return "?" if db.dialect.name == "sqlite" else "%s"


def insert_rows(db: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert whole rows of plain values, several times as fast as a statement with named parameters."""
    names = ", ".join(f'"{column.name}"' for column in table.columns)
    slots = f"({', '.join([placeholder(db)] * len(table.columns))})"
    for size in _ROWS_PER_STATEMENT[db.dialect.name]:
        if whole := len(rows) - len(rows) % size:
            values = [tuple(chain.from_iterable(chunk)) for chunk in chunks(rows[:whole], size)]
            db.exec_driver_sql(f"INSERT INTO {table.name} ({names}) VALUES {', '.join([slots] * size)}", values)
            rows = rows[whole:]


def integer_rows(
    db: Connection, columns: Sequence[ColumnElement[int]], condition: ColumnElement[bool]
) -> Iterator[tuple[int, ...]]:
    """Select integers that are never NULL, in no order. The database sends them all as one text."""
    texts: list[ColumnElement[str]] = [column.cast(Text) for column in columns]
    row = reduce(lambda left, right: left + " " + right, texts)
    numbers = map(int, (db.scalar(select(func.aggregate_strings(row, " ")).where(condition)) or "").split())
    return zip(*[numbers] * len(columns), strict=True)
