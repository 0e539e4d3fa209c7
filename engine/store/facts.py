"""Small named values that belong to the whole installation."""

from typing import Any

from sqlalchemy import bindparam, select

from engine.store.database import Connection, upsert
from engine.store.tables.crawl import facts

_VALUE = select(facts.c.value).where(facts.c.name == bindparam("name"))  # built once: each search asks for one


def get(db: Connection, name: str) -> Any:
    return db.scalar(_VALUE, {"name": name})


def put(db: Connection, name: str, value: Any) -> None:
    statement = upsert(db, facts).values(name=name, value=value)
    db.execute(statement.on_conflict_do_update(index_elements=["name"], set_={"value": statement.excluded.value}))


def erase(db: Connection, name: str) -> None:
    db.execute(facts.delete().where(facts.c.name == name))
