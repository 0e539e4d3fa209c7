"""Which schedulers are running, and which sites each of them can't crawl."""

from collections.abc import Collection

from sqlalchemy import select

from engine.store.database import Connection
from engine.store.tables.scheduling import schedulers


def renew(db: Connection, scheduler_id: str, without_secret: Collection[int], now: float, expires_at: float) -> None:
    """Record that a scheduler runs, and forget those that have died."""
    db.execute(schedulers.delete().where((schedulers.c.id == scheduler_id) | (schedulers.c.expires_at < now)))
    row = {"id": scheduler_id, "expires_at": expires_at, "without_secret": sorted(without_secret)}
    db.execute(schedulers.insert().values(row))


def remove(db: Connection, scheduler_id: str) -> None:
    db.execute(schedulers.delete().where(schedulers.c.id == scheduler_id))


def running(db: Connection, now: float) -> list[set[int]]:
    """For each running scheduler, the ids of the sites whose secrets it lacks."""
    return [set(ids) for ids in db.scalars(select(schedulers.c.without_secret).where(schedulers.c.expires_at >= now))]
