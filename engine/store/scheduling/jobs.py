"""Crawling processes, and their leases on hosts.

A job counts as dead when its heartbeat has expired, or when its lock file in this home folder is no longer locked.
A job that wants a dead job's hosts deletes that job's row, and a job with no row can't write to the store.
"""

import os
import socket
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import func, select

from engine.errors import OrbweaveError
from engine.store.database import Connection, upsert
from engine.store.tables.crawl import jobs, leases, runs


class LeaseLost(OrbweaveError):
    def __init__(self) -> None:
        super().__init__("This job stalled for so long that another took its hosts over. It stopped, and lost nothing.")


@dataclass(frozen=True, slots=True)
class JobRecord:
    id: str
    node: str
    pid: int
    started_at: float
    expires_at: float
    stop_requested: bool

    def __str__(self) -> str:
        return f"process {self.pid} on {self.node}"


def lock_of(home: Path, job_id: str) -> FileLock:
    return FileLock(home / "jobs" / f"{job_id}.lock", thread_local=False)


def is_alive(job: JobRecord, home: Path, now: float) -> bool:
    if job.expires_at < now:
        return False
    lock = lock_of(home, job.id)
    if not Path(lock.lock_file).exists():
        return True  # it runs elsewhere
    try:
        with lock.acquire(blocking=False):
            return False
    except (Timeout, OSError):  # in a read-only home, only the heartbeat can tell
        return True


def register(db: Connection, job_id: str, now: float, expires_at: float) -> None:
    values = {"id": job_id, "node": socket.gethostname(), "pid": os.getpid()}
    db.execute(jobs.insert().values(**values, started_at=now, expires_at=expires_at))


def renew(db: Connection, job_id: str, now: float, seconds: float) -> bool:
    """Extend the job's heartbeat, and return whether it was asked to stop. Raises LeaseLost if its row is gone.

    Each of a job's transactions starts with this, so a job whose hosts were taken over writes nothing.
    """
    if db.dialect.name == "postgresql":
        # A job that freezes inside a transaction must not keep its row locked against a takeover.
        db.execute(select(func.set_config("idle_in_transaction_session_timeout", f"{int(seconds)}s", True)))
    statement = jobs.update().where(jobs.c.id == job_id).values(expires_at=now + seconds)
    stop_requested = db.scalar(statement.returning(jobs.c.stop_requested))
    if stop_requested is None:
        raise LeaseLost
    return bool(stop_requested)


def remove(db: Connection, job_id: str) -> None:
    db.execute(jobs.delete().where(jobs.c.id == job_id))
    db.execute(leases.delete().where(leases.c.job_id == job_id))


def remove_dead(db: Connection, home: Path, now: float) -> None:
    # A row that is locked belongs to a job that is writing, and so alive.
    dead = [job.id for job in _every(db) if not is_alive(job, home, now)]
    for row in db.execute(select(jobs).where(jobs.c.id.in_(dead)).with_for_update(skip_locked=True)).all():
        if not is_alive(JobRecord(*row), home, now):
            remove(db, row.id)


def sweep_lock_files(db: Connection, home: Path, now: float) -> None:
    known = {job.id for job in _every(db)}
    for path in (home / "jobs").glob("*.lock"):
        if path.stem not in known and not is_alive(JobRecord(path.stem, "", 0, now, now, False), home, now):
            path.unlink(missing_ok=True)


def acquire(db: Connection, job_id: str, host: str, home: Path, now: float) -> JobRecord | None:
    """Take the lease on a host, or return the running job that holds it."""
    holder = select(jobs).join(leases, leases.c.job_id == jobs.c.id).where(leases.c.host == host)
    claim = upsert(db, leases).values(host=host, job_id=job_id).on_conflict_do_nothing()
    if db.scalar(claim.returning(leases.c.job_id)) is None:
        remove_dead(db, home, now)
        while db.scalar(claim.returning(leases.c.job_id)) is None:
            if row := db.execute(holder).first():
                return None if row.id == job_id else JobRecord(*row)
            db.execute(leases.delete().where(leases.c.host == host, leases.c.job_id.not_in(select(jobs.c.id))))
    return None


def release(db: Connection, job_id: str, host: str) -> None:
    db.execute(leases.delete().where(leases.c.job_id == job_id, leases.c.host == host))


def running(db: Connection, home: Path, now: float) -> dict[int, JobRecord]:
    """The running job that is crawling each site, by site id."""
    alive = {job.id: job for job in _every(db) if is_alive(job, home, now)}
    rows = db.execute(select(runs.c.site_id, runs.c.job_id).where(runs.c.job_id.in_(alive), runs.c.ended_at.is_(None)))
    return {site_id: alive[job_id] for site_id, job_id in rows}


def request_stop(db: Connection, site_id: int) -> None:
    """Ask the job that crawls a site to stop. It sees that within a few seconds, and can be resumed."""
    working = select(runs.c.job_id).where(runs.c.site_id == site_id, runs.c.ended_at.is_(None))
    db.execute(jobs.update().where(jobs.c.id.in_(working)).values(stop_requested=True))


def _every(db: Connection) -> list[JobRecord]:
    return [JobRecord(*row) for row in db.execute(select(jobs))]
