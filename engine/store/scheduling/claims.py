"""Claims on sites, which keep two schedulers from starting the same crawl."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import func, literal, select

from engine.store.database import Connection, chunks, upsert
from engine.store.tables.crawl import sites
from engine.store.tables.scheduling import claims

_PLACING_LOCK = 0x6F7263  # a PostgreSQL advisory lock, held while a job is assigned to a node


@dataclass(frozen=True, slots=True)
class Claim:
    """A row of `claims`, where each field is described. The defaults are a site that was never scheduled."""

    site_id: int
    number: int = 0
    job: str | None = None
    node: str | None = None
    until: float = 0.0
    last_run: int = 0
    failures: int = 0


def every(db: Connection) -> dict[int, Claim]:
    return {row.site_id: Claim(*row) for row in db.execute(select(claims))}


def compare_and_set(db: Connection, seen: Claim, **values: Any) -> Claim | None:
    """Update a site's claim and return it. None if another scheduler has changed it since `seen` was read."""
    if not seen.number:
        blank = {"site_id": seen.site_id, "number": 0, "until": 0, "last_run": 0, "failures": 0}
        still_there = select(*map(literal, blank.values())).where(sites.c.id == seen.site_id)
        db.execute(upsert(db, claims).from_select(list(blank), still_there).on_conflict_do_nothing())
    unchanged = claims.update().where(claims.c.site_id == seen.site_id, claims.c.number == seen.number)
    row = db.execute(unchanged.values(number=seen.number + 1, **values).returning(claims)).first()
    return Claim(*row) if row else None


def jobs_on(db: Connection, node: str) -> set[str]:
    """The jobs that hold claims on a node. Other schedulers that ask must wait until this transaction ends."""
    if db.dialect.name == "postgresql":
        db.execute(select(func.pg_advisory_xact_lock(_PLACING_LOCK)))
    return set(db.scalars(select(claims.c.job).where(claims.c.node == node, claims.c.job.is_not(None))))


def renew(db: Connection, running: list[str], until: float) -> None:
    for chunk in chunks(running):
        # A row that is locked is being renewed or released by another scheduler, and waiting could deadlock.
        free = select(claims.c.site_id).where(claims.c.job.in_(chunk)).with_for_update(skip_locked=True)
        db.execute(claims.update().where(claims.c.site_id.in_(free)).values(until=until))
