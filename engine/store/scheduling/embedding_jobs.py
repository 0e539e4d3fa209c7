"""The job on each node that has finished its crawl and is embedding pages. Schedulers give its slot to another."""

from sqlalchemy import select

from engine.store import facts
from engine.store.database import Connection
from engine.store.tables import crawl

_PREFIX = "embedding job on "


def note(db: Connection, node: str, job_name: str) -> None:
    """The name stays until the node's next such job replaces it. A job that has ended takes no slot anyway."""
    facts.put(db, _PREFIX + node, job_name)


def names(db: Connection) -> set[str]:
    return set(db.scalars(select(crawl.facts.c.value).where(crawl.facts.c.name.startswith(_PREFIX))))
