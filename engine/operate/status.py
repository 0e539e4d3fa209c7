"""The status of each site and of the index, as counts and as messages."""

import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from engine.model import Reason, Site
from engine.operate.reason_texts import WORDS
from engine.store import damage
from engine.store.crawl import frontier, held_visits, pages, runs, sites
from engine.store.crawl.runs import Run
from engine.store.database import Connection, Store
from engine.store.indexing import index_queue
from engine.store.scheduling import jobs
from engine.store.scheduling.jobs import JobRecord
from engine.store.signals import page_signals
from engine.store.users import accounts

_ENDINGS = {
    "finished": "finished",
    "failed": "failed",
    "stopped": "was stopped",
    "max_pages": "reached max_pages",
    "max_time": "reached max_time",
    "max_bytes": "reached max_bytes",
    "disk_full": "stopped at a full disk",
}
_EXAMPLES = 5
_INCIDENTAL = (Reason.OUT_OF_SCOPE, Reason.REDIRECTED, Reason.LISTING)


@dataclass(frozen=True, slots=True)
class SiteStatus:
    site: Site
    pages: int  # in the results
    reasons: dict[Reason, int]
    queued: int
    held: int
    last_run: Run | None
    running: JobRecord | None


@dataclass(frozen=True, slots=True)
class Overview:
    sites: list[SiteStatus]
    pages: int
    behind: int  # changes that the index has yet to take
    rejected: dict[str, str]  # the URLs that the index refused, with the cause


def overview(store: Store) -> Overview:
    with store.read() as db:
        latest, held = runs.latest(db), held_visits.count_blocked(db)
        running = jobs.running(db, store.settings.home, time.time())
        statuses = [
            SiteStatus(
                site,
                pages.count_searchable(db, site.id),
                pages.count_by_reason(db, site.id),
                frontier.size(db, site.id),
                held.get(site.id, 0),
                latest.get(site.id),
                running.get(site.id),
            )
            for site in sites.every(db)
        ]
        return Overview(
            statuses, sum(status.pages for status in statuses), index_queue.count(db), page_signals.rejected(db)
        )


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_run(run: Run) -> str:
    ending = "has not ended"
    if run.ended_at is not None:
        ending = f"{_ENDINGS[run.ending or 'finished']} after {run.ended_at - run.started_at:,.1f} s"
    counts = f"{run.visited:,} visited, {run.added:,} added, {run.changed:,} changed, {run.removed:,} removed"
    return f"The {'crawl' if run.deep else 'refresh'} {ending}: {counts}, {run.errors:,} failed"


def describe_reasons(reasons: Mapping[Reason, int]) -> str:
    counts = [f"{count:,} {WORDS[reason].label}" for reason, count in reasons.items() if reason is not Reason.INDEXED]
    return f"Other URLs: {', '.join(counts)}" if counts else ""


def describe_damage(urls: Sequence[str]) -> list[str]:
    """Name the pages whose snapshots are damaged."""
    if not urls:
        return []
    heading = f"{counted(len(urls), 'page')} with a damaged stored copy, which the next visit replaces:"
    more = [f"  and {len(urls) - _EXAMPLES:,} more"] if len(urls) > _EXAMPLES else []
    return [heading, *(f"  {url[:200]}" for url in urls[:_EXAMPLES]), *more]


def why_empty(db: Connection, site: Site) -> str | None:
    """Why a site has no page in the results, by its two main reasons. None if it has some."""
    if pages.count_searchable(db, site.id):
        return None
    reasons = pages.count_by_reason(db, site.id)
    # Links that lead elsewhere are on any site, and are the cause only where there is no other.
    causes = sorted(reasons, key=lambda reason: (reason is not Reason.NOINDEX, reason in _INCIDENTAL))
    sentences = [f"{site.name}: nothing was indexed."]
    for reason in causes[:2]:
        [page], words = pages.examples(db, site.id, reason, 1), WORDS[reason]
        example = page.url[:200] + (f" ({page.detail})" if page.detail else "")
        sentences += [f"{reasons[reason]:,} {words.label}, such as {example}.", words.advice]
    return " ".join(filter(None, sentences))


def describe_empty_groups(db: Connection, site: Site) -> list[str]:
    """Name the groups of a protected site that no user is in. They may be mistyped."""
    if site.public:
        return []
    members = accounts.members(db)
    return [
        f"{site.name}: the group {group} has no members. To add one: orbweave user set NAME --groups "
        + shlex.quote(group)
        for group in site.groups
        if group not in members
    ]


def advice(db: Connection, site: Site, reasons: Mapping[Reason, int], held: int) -> list[str]:
    """What the operator should know of a site, or do about it."""
    lines = []
    if held:
        lines.append(
            f"{site.name}: {counted(held, 'change')} held, since the site may be broken or blocking the crawler. "
            "The old text stays until crawls have agreed for 72 hours, or until: "
            f"orbweave site confirm {shlex.quote(site.name)}"
        )
    lines += describe_empty_groups(db, site)
    if damaged := describe_damage(damage.recorded_urls(db, site.id)):
        lines += [f"{site.name}: {damaged[0]}", *damaged[1:]]
    for reason in (Reason.TRAP, Reason.PAGE_BUDGET, Reason.NEEDS_BROWSER):
        if reasons.get(reason):
            examples = pages.examples(db, site.id, reason, _EXAMPLES)
            lines.append(f"{site.name}: {reasons[reason]:,} {WORDS[reason].label}. {WORDS[reason].advice} For example:")
            lines += [f"  {page.url[:200]}" + (f" ({page.detail})" if page.detail else "") for page in examples]
    return lines
