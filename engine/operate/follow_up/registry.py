"""The follow-up queues, and what `status` and a crawl's summary say of them."""

from pkgutil import resolve_name

from engine.operate.follow_up.backlog import Backlog
from engine.store.database import SiteIds, Store

# The `orbweave` command that works a queue off, and the "module:function" that gives its Backlog for a Store and
# some site ids. The function is called every few seconds, so it must be cheap and import nothing heavy. The command
# must be safe to kill, and to run in several processes at once.
QUEUES: dict[str, str] = {
    "ocr": "engine.operate.follow_up.ocr_backlog:backlog",
    "embed": "engine.operate.follow_up.embedding:backlog",
}


def backlog_of(store: Store, command: str, site_ids: SiteIds = None) -> Backlog:
    backlog: Backlog = resolve_name(QUEUES[command])(store, site_ids)
    return backlog


def backlogs(store: Store, site_ids: SiteIds = None) -> dict[str, Backlog]:
    """The backlog of each queue, by its command."""
    return {command: backlog_of(store, command, site_ids) for command in QUEUES}


def describe_backlogs(store: Store, site_ids: SiteIds = None) -> list[str]:
    """Lines that say what waits, and what the operator can do about it."""
    lines = []
    for command, backlog in backlogs(store, site_ids).items():
        if not backlog.count:
            continue
        waiting = f"{backlog.description}: {backlog.count:,}."
        if backlog.obstacle:
            lines.append(f"{waiting} {backlog.obstacle} Then run: orbweave {command}")
            lines += [f"  {url[:200]}" for url in backlog.examples]
        else:
            lines.append(
                f"{waiting} `serve` and `schedule` do this in the background. To do it now: orbweave {command}"
            )
    return lines
