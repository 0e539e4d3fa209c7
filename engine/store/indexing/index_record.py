"""What the store knows of its index: which one it is, and which pages it should hold."""

from typing import Any

from sqlalchemy import exists, func, select

from engine.store import facts
from engine.store.database import Connection
from engine.store.tables.crawl import marks, sites
from engine.store.tables.signals import signals

_FACT = "index"
# A page in the index queue may be on its way into the index, or out of it.
_INDEXED = (signals.c.digest != 0, ~exists().where(marks.c.page_id == signals.c.page_id))


def get(db: Connection) -> dict[str, Any]:
    """The values that engine.index.sync.ownership keeps. Empty if the store has never had an index."""
    return facts.get(db, _FACT) or {}


def update(db: Connection, **values: Any) -> None:
    facts.put(db, _FACT, get(db) | values)


def erase(db: Connection) -> None:
    """Forget the index, so that the store no longer treats any existing index as its own."""
    facts.erase(db, _FACT)


def is_embedded(db: Connection) -> bool:
    """Whether the store's last index was an embedded one, and not on a cluster."""
    return get(db).get("where", "").startswith("embedded")


def any_indexed(db: Connection) -> bool:
    return bool(db.scalar(select(exists().where(*_INDEXED))))


def count_indexed(db: Connection) -> int:
    """How many pages the index must hold at least."""
    return db.scalar(select(func.count()).where(*_INDEXED)) or 0


def any_site(db: Connection) -> bool:
    return db.scalar(select(sites.c.id).limit(1)) is not None
