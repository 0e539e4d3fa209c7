"""The beginning of a site's crawl: its roots, its rules applied afresh, and the frontier filled."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Text, func, select

from engine.crawl.admission import Admission
from engine.crawl.recording import Recording, SiteRun
from engine.crawl.traps import Budgets
from engine.model import Excluded, Page, Reason, Role, Site, Visit
from engine.store.crawl import frontier, pages, runs, sites
from engine.store.database import Connection
from engine.store.indexing import index_queue
from engine.store.tables import crawl as tables
from engine.urls import fingerprint, host_of, url_key

_column = tables.pages.c
_RULED_OUT = (Reason.OUT_OF_SCOPE, Reason.TOO_DEEP, Reason.HOST_BUDGET)


def begin(db: Connection, site: Site, job_id: str, now: float, *, deep: bool, limit: int | None) -> SiteRun:
    """Start a run. It is a deep crawl where one is asked for, was interrupted, or has never been made."""
    judged_by, read_by = db.execute(
        select(tables.sites.c.judged_by, tables.sites.c.read_by).where(tables.sites.c.id == site.id)
    ).one()
    rules = Admission(site, limit)
    _restore_budgets(db, rules)
    since = site.pass_started or now
    deep = deep or site.pass_started is not None or site.crawled_at is None
    run = SiteRun(rules, since, runs.start(db, site.id, job_id, now, deep=deep), deep)
    _plant_start(db, site, now)
    spared: list[int] = []
    if judged_by != rules.signature or site.crawled_at is None:
        spared = _remove_ruled_out(db, run, now, start_is_proven=site.crawled_at is not None)
        _readmit(db, rules, now)
    reading = fingerprint(repr((site.options.languages, site.options.keep, site.options.drop, site.options.render)))
    if read_by != reading:
        forgotten = {"etag": None, "last_modified": None, "body_hash": None, "next_visit": now}
        db.execute(tables.pages.update().where(_column.site_id == site.id, _column.body_hash.is_not(None)), forgotten)
    sites.update(db, site.id, read_by=reading, pass_started=since if deep else None)
    frontier.remove_deeper(db, site.id, rules.depth_limit)
    if deep and site.pass_started is None:
        frontier.add_unvisited_since(db, site.id, rules.depth_limit, now)
    else:
        frontier.add_due(db, site.id, rules.depth_limit, now)
    frontier.remove(db, spared)
    return run


def prove_start(db: Connection, run: SiteRun, url: str, now: float) -> None:
    """A start URL has answered for the first time, at `url`. The pages of an earlier one follow it, or leave."""
    _remove_ruled_out(db, run, now, start_is_proven=True)
    scheme, host = url.partition(":")[0], host_of(url)
    old = f"{'http' if scheme == 'https' else 'https'}://{host}/"
    behind = (_column.site_id == run.site.id) & _column.url.startswith(old, autoescape=True)
    index_queue.mark_where(db, behind & _column.searchable)
    moved = f"{scheme}://{host}/" + func.substr(_column.url, len(old) + 1, type_=Text)
    db.execute(tables.pages.update().where(behind).values(url=moved))


def plant(db: Connection, site: Site, role: Role, urls: Iterable[str], now: float, *, only: bool = True) -> None:
    """Make these URLs roots, which need no link. With `only`, the site's other roots of that role stop being so."""
    wanted = {url_key(url): url for url in urls}
    if only:
        former = (_column.site_id == site.id, _column.root, _column.role == role, _column.key.not_in(wanted))
        if db.execute(tables.pages.update().where(*former).values(root=False)).rowcount:
            sites.update(db, site.id, links_lost=True)
    known = pages.by_keys(db, site.id, wanted)
    new = [
        Page(0, site.id, key, url, host_of(url), role, first_seen=now)
        for key, url in wanted.items()
        if key not in known
    ]
    promoted = [page for page in known.values() if not page.root and (role is Role.PAGE or page.role is role)]
    waiting = [page for page in new + promoted if page.next_visit is None]
    for page in new + promoted:
        page.root, page.role, page.depth, page.found_on = True, role, 0, None
    for page in waiting:
        page.reason, page.detail, page.next_visit = Reason.QUEUED, None, now
    pages.add(db, new)
    pages.save(db, promoted)
    frontier.add(db, [page.id for page in waiting])
    if promoted:
        sites.update(db, site.id, links_lost=True)  # so that depths are measured again


def restart_at(db: Connection, run: SiteRun, url: str) -> None:
    """A run that has fetched nothing yet goes on from its start page's other scheme."""
    run.rules.adopt(sites.change(db, run.site, {"url": url}))
    sites.update(db, run.site.id, pass_started=run.since, judged_by=run.rules.signature)


def land(db: Connection, rules: Admission, now: float) -> None:
    """The start page leads somewhere new. That only adds pages: those left behind go as orphans, past the guard."""
    sites.update(db, rules.site.id, landing_url=rules.site.landing_url)
    _plant_start(db, rules.site, now)
    _readmit(db, rules, now)


def _plant_start(db: Connection, site: Site, now: float) -> None:
    plant(db, site, Role.PAGE, filter(None, [site.landing_url, site.options.url]), now)


def _readmit(db: Connection, rules: Admission, now: float) -> None:
    """Queue the URLs that earlier rules left out and these let in."""
    options = rules.site.options
    reasons = [*_RULED_OUT, *[Reason.TRAP] * (options.traps == "follow"), *[Reason.SIGN_OUT] * (not options.auth)]
    reconsider(db, rules, now, _column.reason.in_(reasons))
    sites.update(db, rules.site.id, judged_by=rules.signature)


def reconsider(db: Connection, rules: Admission, now: float, *conditions: ColumnElement[bool]) -> None:
    """Judge some of a site's unfetched URLs again, with no charge to a trap's budget, and queue those that pass."""
    for batch in pages.batches(db, _column.site_id == rules.site.id, *conditions):
        for page in batch:
            verdict = rules.admit(page) or Excluded(Reason.QUEUED)
            page.reason, page.detail = verdict.reason, verdict.detail
            page.next_visit = now if page.reason is Reason.QUEUED else None
        pages.save(db, batch)
        frontier.add(db, [page.id for page in batch if page.next_visit])


def _remove_ruled_out(db: Connection, run: SiteRun, now: float, *, start_is_proven: bool) -> list[int]:
    """Returns the pages that are spared for now, since only a start URL that may be mistyped leaves them out."""
    recording, spared = Recording(db, {run.site.id: run}), set[int]()
    for batch in pages.batches(db, _column.site_id == run.site.id, _column.next_visit.is_not(None)):
        refused = [Visit(page, refusal, now) for page in batch if (refusal := run.rules.refusal(page))]
        spared |= {one.page.id for one in refused if not start_is_proven and not run.rules.scope.covers(one.page.url)}
        recording.apply([visit for visit in refused if visit.page.id not in spared])
    return list(spared)


def _restore_budgets(db: Connection, rules: Admission) -> None:
    own = _column.site_id == rules.site.id
    families = select(_column.family, func.count(), func.count(_column.found_on.distinct()))
    charged = (_column.family.is_not(None), _column.reason != Reason.TRAP)
    spent = db.execute(families.where(own, *charged).group_by(_column.family))
    rules.budgets = Budgets((key, urls, parents) for key, urls, parents in spent)
    if "*" in rules.site.options.hosts:
        by_host = select(_column.host, func.count()).where(own, _column.next_visit.is_not(None)).group_by(_column.host)
        for host, count in db.execute(by_host):
            rules.host_pages[host] = count
