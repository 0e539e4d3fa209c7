"""Small named values that belong to the whole installation."""

from typing import Any

from sqlalchemy import select

from engine.store.database import Connection, upsert
from engine.store.tables.crawl import facts


def get(db: Connection, name: str) -> Any:
    return db.scalar(select(facts.c.value).where(facts.c.name == name))


def put(db: Connection, name: str, value: Any) -> None:
    statement = upsert(db, facts).values(name=name, value=value)
    db.execute(statement.on_conflict_do_update(index_elements=["name"], set_={"value": statement.excluded.value}))
