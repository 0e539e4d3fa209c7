"""Changing and removing sites, for the command line, the spider and the console."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

from engine.crawl.admission import Admission
from engine.crawl.recording import Recording, SiteRun
from engine.crawl.removal_guard import NOTICES
from engine.errors import OrbweaveError, Unavailable
from engine.model import Site
from engine.operate import pending_access, saved_sessions
from engine.operate.confirmation import NeedsConfirmation
from engine.operate.option_losses import NARROWING, severe_loss
from engine.store.crawl import held_visits, pages, replaced_texts, runs, sites
from engine.store.database import Connection, Store
from engine.store.indexing import index_queue
from engine.store.scheduling import jobs
from engine.store.users import pins

_STOP_PATIENCE = 30.0


@contextmanager
def transaction(store: Store) -> Iterator[Connection]:
    """A transaction that changes sites. Right after it, and despite one Ctrl-C, a cluster learns who may see them."""
    try:
        with store.write() as db:
            yield db
        _try_to_write_access(store)
    except KeyboardInterrupt:
        _try_to_write_access(store)
        raise


def _try_to_write_access(store: Store) -> None:
    with suppress(OrbweaveError):  # the sync that follows tries again, and reports what is wrong
        pending_access.write(store)


def check_loss(db: Connection, site: Site, values: Mapping[str, Any]) -> None:
    """Raise NeedsConfirmation if these options would remove most of the site."""
    options = site.options.changed(values)
    if loss := severe_loss(db, site, options):
        changed = [name for name in NARROWING if getattr(options, name) != getattr(site.options, name)]
        raise NeedsConfirmation(
            f"The new {' and '.join(changed)} would remove {loss.pages:,} of the {loss.total:,} pages of {site.name}."
        )


def change(store: Store, name: str, values: Mapping[str, Any], *, yes: bool = False) -> Site:
    """Set some options. Without `yes`, raises NeedsConfirmation where that would remove most of the site."""
    if not yes:
        with store.read() as db:
            check_loss(db, sites.named(db, name), values)
    with transaction(store) as db:
        site = sites.change(db, sites.named(db, name), values)
    update_index(store, site)
    return site


def register(store: Store, values: Mapping[str, Any], *, yes: bool = False) -> Site:
    """Add or change the site that is about to be crawled. The crawl brings the index up to date."""
    with store.read() as db:
        if not yes and (known := sites.identify(db, values)):
            check_loss(db, known, values)
    with transaction(store) as db:
        return sites.register(db, values)


def confirm(store: Store, name: str) -> int:
    """Apply the changes that the guard holds, and return how many they were."""
    with transaction(store) as db:
        count = apply_held(db, site := sites.named(db, name))
    update_index(store, site)
    return count


def apply_held(db: Connection, site: Site) -> int:
    """Apply the held changes. They count for the site's last run, which found or confirmed them."""
    holds = held_visits.blocked(db, site.id)
    held = [hold.page_id for hold in holds]
    replaced_texts.keep(db, [hold.page_id for hold in holds if hold.change in NOTICES], time.time())
    run = runs.latest(db).get(site.id)
    Recording(db, {site.id: SiteRun(Admission(site), time.time(), run.id if run else None)}).release(held)
    if run:
        runs.set_pages(db, run.id, pages.count_searchable(db, site.id))
    return len(held)


def remove(store: Store, name: str) -> None:
    """Stop any crawl of a site, and erase it from the store, the index and the home folder."""
    deadline = time.monotonic() + _STOP_PATIENCE
    while True:
        with transaction(store) as db:
            site = sites.named(db, name)
            if not (job := jobs.running(db, store.settings.home, time.time()).get(site.id)):
                _remove_pins(db, site)
                sites.erase(db, site.id)
                saved_sessions.erase(store.settings.home, site)
                break
            jobs.request_stop(db, site.id)
        if time.monotonic() > deadline:
            raise Unavailable(f"{name} is being crawled by {job}, which did not stop. Nothing was removed.")
        time.sleep(0.5)
    update_index(store, site)
    store.forget_deleted()


def _remove_pins(db: Connection, site: Site) -> None:
    """Remove the pins on the site's URLs, unless another site has those URLs too."""
    scopes = {one.id: Admission(one).scope for one in sites.every(db)}
    for pin in pins.every(db):
        owners = {page.site_id for page in pages.by_url(db, pin.url) if page.searchable}
        if (owners or {site_id for site_id, scope in scopes.items() if scope.covers(pin.url)}) == {site.id}:
            pins.erase(db, pin)


def update_index(store: Store, site: Site | None = None) -> None:
    """Index the changes of one site, or of every site that has any."""
    with store.read() as db:
        if not (behind := index_queue.count_by_site(db)):
            return
    from engine.index.sync import Sync

    try:
        with closing(Sync(store)) as sync:
            sync.catch_up([site.id] if site else behind)
    except Unavailable as error:
        advice = "The next crawl catches up."
        if unwritten := pending_access.count_unwritten(store):
            advice = f"{pending_access.describe(unwritten)} `serve`, `schedule` and the next crawl try again."
        raise Unavailable(f"The change is stored, but the index is behind. {error} {advice}") from None
