"""The start of a site's crawl: sets its roots, applies changed options to known URLs, and fills the frontier."""

from collections.abc import Iterable

from engine.crawl import lifecycle
from engine.crawl.admission import Admission
from engine.crawl.recording import Recording, SiteRun
from engine.crawl.traps import Budgets
from engine.model import Excluded, Page, Reason, Role, Site, Visit
from engine.options import SiteOptions
from engine.store.crawl import clock_changes, frontier, option_hashes, pages, routes, runs, sites, trap_families
from engine.store.database import Connection
from engine.store.indexing import index_queue
from engine.urls import fingerprint, host_of, url_key

_RULED_OUT = (Reason.OUT_OF_SCOPE, Reason.TOO_DEEP, Reason.PAGE_BUDGET, Reason.HOST_BUDGET)


def begin(db: Connection, site: Site, job_id: str, now: float, *, deep: bool, limit: int | None) -> SiteRun:
    """Start a run. It is a deep crawl if one is asked for, was interrupted, or has never been made."""
    if clock_changes.move_into_past(db, site.id, now):
        site = sites.get(db, site.id) or site
    last_options = option_hashes.of_site(db, site.id)
    rules = Admission(site, limit)
    _restore_budgets(db, rules)
    resumes = site.pass_started is not None and not _may_be_rebuilt(db, site)
    since = site.pass_started if site.pass_started and resumes else now
    deep = deep or site.pass_started is not None or site.crawled_at is None
    run = SiteRun(rules, since, runs.start(db, site.id, job_id, now, deep=deep), deep)
    _set_start_page(db, site, now)
    spared: list[int] = []
    if last_options.scope != rules.signature or site.crawled_at is None:
        spared = _remove_ruled_out(db, run, now, start_has_answered=site.crawled_at is not None)
        rules.pages = pages.count_scheduled_pages(db, site.id)
        _readmit(db, rules, now)
    extraction = _extraction_signature(site.options)
    if last_options.extraction != extraction:
        _read_all_again(db, site.id, now)
    sites.update(db, site.id, read_by=extraction, pass_started=since if deep else None)
    frontier.remove_deeper(db, site.id, rules.depth_limit)
    if deep and not resumes:
        frontier.add_all(db, site.id, rules.depth_limit)
    else:
        frontier.add_due(db, site.id, rules.depth_limit, now)
    frontier.remove(db, spared)
    return run


def begin_named(db: Connection, site: Site, job_id: str, now: float, page_ids: Iterable[int]) -> SiteRun:
    """Start a run that fetches only these pages, whether or not their server says that they have changed."""
    rules = Admission(site)
    _restore_budgets(db, rules)
    named = [page for page in pages.by_ids(db, page_ids).values() if page.next_visit is not None]
    for page in named:
        lifecycle.read_again(page, now)
    pages.save(db, named)
    frontier.add(db, [page.id for page in named])
    return SiteRun(rules, now, runs.start(db, site.id, job_id, now, deep=False))


def admit_named(db: Connection, rules: Admission, url: str, now: float) -> Page | Excluded:
    """Queue a URL that the operator asked for, as if a sitemap listed it.

    Returns its page, or the rule that excludes it.
    """
    key = url_key(url)
    page = pages.by_keys(db, rules.site.id, [key]).get(key)
    if page and page.next_visit is not None:
        return rules.refusal(page) or page
    page = page or Page(0, rules.site.id, key, url, host_of(url), first_seen=now)
    page.depth = 1
    if refusal := rules.refusal(page):
        return refusal
    lifecycle.queue(page, now)
    if page.id:
        pages.save(db, [page])
    else:
        pages.add(db, [page])
    return page


def confirm_start(db: Connection, run: SiteRun, url: str, now: float) -> None:
    """Remove the pages that only the earlier start URL covered, and give the others the new one's scheme.

    Call this when a new start URL first answers, at `url`.
    """
    _remove_ruled_out(db, run, now, start_has_answered=True)
    scheme, host = url.partition(":")[0], host_of(url)
    old = f"{'http' if scheme == 'https' else 'https'}://{host}/"
    index_queue.mark(db, pages.replace_url_prefix(db, run.site.id, old, f"{scheme}://{host}/"))


def set_roots(db: Connection, site: Site, role: Role, urls: Iterable[str], now: float, *, only: bool = True) -> None:
    """Make these URLs roots, which are crawled though nothing links to them.

    With `only`, they replace the site's other roots of that role.
    """
    wanted = {url_key(url): url for url in urls}
    if only and routes.unset_other_roots(db, site.id, role, wanted):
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
        lifecycle.queue(page, now)
    pages.add(db, new)
    pages.save(db, promoted)
    frontier.add(db, [page.id for page in waiting])
    if promoted:
        sites.update(db, site.id, links_lost=True)  # so that depths are measured again


def restart_at(db: Connection, run: SiteRun, url: str) -> None:
    """Change the start URL of a run that has fetched nothing yet, as when https fails and http works."""
    run.rules.adopt(sites.change(db, run.site, {"url": url}))
    sites.update(db, run.site.id, pass_started=run.since, judged_by=run.rules.signature)


def move_scope(db: Connection, rules: Admission, now: float) -> None:
    """Save where the start page now redirects to, and queue the URLs that this brings into scope.

    It removes nothing. Pages at the old address leave later as orphans, if the removal guard agrees.
    """
    sites.update(db, rules.site.id, landing_url=rules.site.landing_url)
    _set_start_page(db, rules.site, now)
    _readmit(db, rules, now)


def reconsider(db: Connection, rules: Admission, refused: Iterable[list[Page]], now: float) -> None:
    """Judge batches of refused URLs again, and queue those that pass. No trap budget is charged for them."""
    for batch in refused:
        for page in batch:
            lifecycle.queue_or_refuse(page, rules.admit(page), now)
        pages.save(db, batch)
        frontier.add(db, [page.id for page in batch if page.next_visit])


def _may_be_rebuilt(db: Connection, site: Site) -> bool:
    """Whether a build folder's unfinished crawl must start over, since the folder may hold a newer build by now.

    A crawl that a limit such as `max_pages` stopped is resumed instead.
    """
    last = runs.latest(db).get(site.id) if site.options.folder else None
    return last is not None and last.ending not in ("max_pages", "max_time", "max_bytes")


def _extraction_signature(options: SiteOptions) -> int:
    """A hash of the options that affect extraction. When it changes, every page is extracted again."""
    return fingerprint(
        repr((options.languages, options.keep, options.drop, options.render, *options.ignore, *options.headers))
    )


def _set_start_page(db: Connection, site: Site, now: float) -> None:
    set_roots(db, site, Role.PAGE, filter(None, [site.landing_url, site.options.url]), now)


def _readmit(db: Connection, rules: Admission, now: float) -> None:
    """Queue the URLs that earlier options left out and the current ones let in."""
    options = rules.site.options
    reasons = [*_RULED_OUT, *[Reason.TRAP] * (options.traps == "follow")]
    reasons += [Reason.SIGN_OUT] * (not options.has_credentials)
    reconsider(db, rules, pages.with_reasons(db, rules.site.id, reasons), now)
    sites.update(db, rules.site.id, judged_by=rules.signature)


def _remove_ruled_out(db: Connection, run: SiteRun, now: float, *, start_has_answered: bool) -> list[int]:
    """Remove the pages that the site's options now leave out, and return the ids of those that are spared.

    A new start URL may be mistyped, so the pages outside its scope are spared until it has answered.
    """
    recording, spared = Recording(db, {run.site.id: run}), set[int]()
    for batch in pages.scheduled(db, run.site.id):
        refused = [Visit(page, refusal, now) for page in batch if (refusal := run.rules.refusal(page))]
        if not start_has_answered:
            spared |= {visit.page.id for visit in refused if not run.rules.scope.covers(visit.page.url)}
        recording.apply([visit for visit in refused if visit.page.id not in spared])
    return list(spared)


def _read_all_again(db: Connection, site_id: int, now: float) -> None:
    for batch in pages.scheduled(db, site_id):
        read = [page for page in batch if page.body_hash is not None]
        for page in read:
            lifecycle.read_again(page, now)
        pages.save(db, read)


def _restore_budgets(db: Connection, rules: Admission) -> None:
    rules.budgets = Budgets(trap_families.spent_budgets(db, rules.site.id))
    rules.pages = pages.count_scheduled_pages(db, rules.site.id)
    if "*" in rules.site.options.hosts:
        rules.host_pages.update(pages.count_scheduled_by_host(db, rules.site.id))
