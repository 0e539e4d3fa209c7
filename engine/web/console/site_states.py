"""The states that the console shows a site in. Each has a name and a next step."""

from enum import Enum

from engine.operate.schedule_outlook import Outlook
from engine.operate.status import SiteStatus


class State(Enum):
    """A site's state in the console.

    `tone` is the CSS class of its badge, and pages refresh quickly while it is `accent`.
    """

    NEW = "Not crawled yet", "", "Press Crawl now to fetch its pages."
    WAITING = "Waiting", "accent", "It is due, and starts as soon as the scheduler has room for it."
    STARTING = "Starting", "accent", "Its crawl begins in a moment."
    CRAWLING = "Crawling", "accent", "Its pages become searchable as they are fetched."
    RESUMING = "Resuming", "accent", "It goes on where the last crawl ended. Pages from that one are not fetched again."
    STOPPING = "Stopping", "accent", "It ends once the open requests are answered. Nothing is lost."
    INDEXING = "Waiting for the index", "accent", "Its pages are stored. If this lasts, run: orbweave reindex"
    FINISHED = "Finished", "good", ""
    OVERDUE = "Overdue", "warn", "Its pages are due for a visit, and nothing is scheduling. Press Crawl now."
    NO_SECRET = "Waiting for its secret", "warn", "It is due, but no running scheduler has its secret. Start one with:"
    STOPPED = "Stopped", "warn", "Press Resume to go on where it stopped."
    AT_LIMIT = "Reached its limit", "warn", "The crawl was given a limit. Press Resume to fetch the rest."
    INTERRUPTED = "Interrupted", "warn", "The crawl's process died, and what it fetched is kept. Press Resume to go on."
    BLOCKED = "Blocked", "bad", "The site turns the crawler away, or is down. Mend that, and press Crawl now."
    FAILED = "Failed", "bad", "Mend the cause, and press Crawl now."
    DISK_FULL = "Disk full", "bad", "Free some space on the disk, and press Resume."

    def __init__(self, label: str, tone: str, next_step: str) -> None:
        self.label, self.tone, self.next_step = label, tone, next_step

    @property
    def busy(self) -> bool:
        return self.tone == "accent"

    @property
    def resumable(self) -> bool:
        return self in (State.STOPPED, State.AT_LIMIT, State.INTERRUPTED, State.DISK_FULL)


_BY_ENDING = {
    None: State.INTERRUPTED,
    "finished": State.FINISHED,
    "failed": State.FAILED,
    "stopped": State.STOPPED,
    "disk_full": State.DISK_FULL,
}


def of_ending(ending: str | None) -> State:
    """The state that a run left its site in."""
    return _BY_ENDING.get(ending, State.AT_LIMIT)


def of_site(status: SiteStatus, outlook: Outlook, *, awaits_index: bool) -> State:
    site, run, own = status.site, status.last_run, outlook.of(status.site.id)
    if status.running:
        if status.running.stop_requested:
            return State.STOPPING
        return State.RESUMING if run and site.pass_started and site.pass_started < run.started_at else State.CRAWLING
    if own.starting:
        return State.STARTING
    due = outlook.is_due(site.id)
    if due and outlook.scheduling and not own.scheduled:
        return State.NO_SECRET
    if run is None:
        return State.WAITING if due and own.scheduled else State.NEW
    if (ended := of_ending(run.ending)) is not State.FINISHED:
        return State.BLOCKED if ended is State.FAILED and status.held else ended
    if awaits_index:
        return State.INDEXING
    if due:
        return State.WAITING if own.scheduled else State.OVERDUE
    return State.FINISHED
