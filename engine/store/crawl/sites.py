"""Sites and their remembered options."""

import time
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Row, bindparam, exists, select, true

from engine.errors import BadInput, unknown
from engine.model import Site
from engine.options import PUBLIC, SiteOptions, is_label, plain_spaces
from engine.store.crawl import revisit_times, robots_rules
from engine.store.database import Connection, SiteIds, chunks, upsert
from engine.store.indexing import index_queue, site_access, withheld_pages
from engine.store.signals import link_graph, site_graphs, site_rankings
from engine.store.tables.crawl import links, pages, sites
from engine.urls import without_scheme

OWN_SPIDER = sites.c.options["spider"].as_string()
BUILD_FOLDER = sites.c.options["folder"].as_string()


def _site(row: Row[Any]) -> Site:
    return Site(row.id, row.name, SiteOptions.parse(row.options), row.landing_url, row.pass_started, row.crawled_at)


def every(db: Connection) -> list[Site]:
    return [_site(row) for row in db.execute(select(sites).order_by(sites.c.name))]


def by_ids(db: Connection, site_ids: SiteIds) -> dict[int, Site]:
    chosen = [true()] if site_ids is None else (sites.c.id.in_(chunk) for chunk in chunks(site_ids))
    return {row.id: _site(row) for condition in chosen for row in db.execute(select(sites).where(condition))}


def get(db: Connection, site_id: int) -> Site | None:
    row = db.execute(select(sites).where(sites.c.id == site_id)).first()
    return _site(row) if row else None


def find(db: Connection, name: str) -> Site | None:
    if not is_label(name):
        return None  # no name is, and PostgreSQL refuses even to look for a NUL
    row = db.execute(select(sites).where(sites.c.name == plain_spaces(name))).first()
    return _site(row) if row else None


def named(db: Connection, name: str) -> Site:
    if site := find(db, name):
        return site
    raise BadInput(unknown("site", name, db.scalars(select(sites.c.name))))


def of_spider(db: Connection, spider: str) -> Site | None:
    """The site that one of the user's own spiders fills."""
    row = db.execute(select(sites).where(spider == OWN_SPIDER).order_by(sites.c.id)).first()
    return _site(row) if row else None


def starting_at(db: Connection, url: str) -> Site | None:
    """The oldest site with this start URL, over http or https, that the `site` spider crawls."""
    rest = without_scheme(url)
    same = sites.c.options["url"].as_string().in_([rest, f"http://{rest}", f"https://{rest}"])
    row = db.execute(select(sites).where(same, OWN_SPIDER.is_(None)).order_by(sites.c.id)).first()
    return _site(row) if row else None


def identify(db: Connection, values: Mapping[str, Any]) -> Site | None:
    """The site that the options `name` or `url` stand for. None if they describe a new one."""
    name, typed_url = values.get("name"), values.get("url")
    if name and (site := find(db, str(name).strip())):
        return site
    if not typed_url:
        if name:
            named(db, name)
        SiteOptions.parse({**values, "url": "example.org"})  # a misspelt `url` is the likelier mistake
        raise BadInput("Say which site these options are for, with url or name.")
    if values.get("spider"):
        return None  # it may start where another site does
    return starting_at(db, SiteOptions.parse({"url": typed_url}).url)


def register(db: Connection, values: Mapping[str, Any]) -> Site:
    """Change the site that `name` or `url` stands for, or add it. Options that are left out stay as they were."""
    if site := identify(db, values):
        return change(db, site, values)
    options = SiteOptions.parse(values)
    name = options.name or _free_name(db, options.default_name())
    db.execute(upsert(db, sites).values(name=name, options=options.given()).on_conflict_do_nothing())
    site_access.note_new_sites(db)
    return named(db, name)


def _free_name(db: Connection, wanted: str) -> str:
    name, number = wanted, 1
    while find(db, name):
        number += 1
        name = f"{wanted}-{number}"
    return name


def locked(db: Connection, site: Site) -> Site:
    """The site as it is now. Nobody else can change it until this transaction ends."""
    # `key_share` lets a crawl go on adding pages to it.
    if row := db.execute(select(sites).where(sites.c.id == site.id).with_for_update(key_share=True)).first():
        return _site(row)
    raise BadInput(f"The site {site.name!r} has just been removed.")


def change(db: Connection, site: Site, values: Mapping[str, Any]) -> Site:
    """Set some options.

    An empty value restores the default. Queues the site's pages if the change affects the index.
    """
    site = locked(db, site)
    options = site.options.changed(values)
    if options.given() == site.options.given():
        return site
    name = options.name or site.name
    if name != site.name and find(db, name):
        raise BadInput(f"Another site is already named {name!r}.")
    if site.options.has_credentials and not options.has_credentials and not options.groups:
        # Its stored pages were fetched with credentials, so only `groups=public` may publish them.
        options = options.changed({"groups": site.groups})
    if options.has_credentials and name != site.name and not (options.groups or site.public or "groups" in values):
        # Its group was named after it, and its users must not lose it with the name.
        options = options.changed({"groups": site.groups})
    gains_credentials = options.has_credentials and not site.options.has_credentials
    if gains_credentials and PUBLIC in options.groups and "groups" not in values:
        # `groups=public` was said of the pages that anyone could fetch, and not of those behind the login.
        options = options.changed({"groups": [group for group in options.groups if group != PUBLIC] or None})
    update(db, site.id, name=name, options=options.given())
    if options.url != site.options.url:
        # Its pages follow only once the new start page has answered, so a mistyped URL loses nothing.
        update(db, site.id, landing_url=None, pass_started=None, crawled_at=None, links_lost=True)
    if options.min_interval > site.options.min_interval:
        revisit_times.put_off(db, site.id, options.min_interval, time.time())
    if options.max_interval < site.options.max_interval:
        revisit_times.bring_forward(db, site.id, options.max_interval)
    changed = named(db, name)
    if _indexed(changed) != _indexed(site):
        index_queue.mark_site(db, site.id)
    if changed.groups != site.groups:
        _note_new_audience(db, site.id, public=changed.public)
    return changed


def _indexed(site: Site) -> tuple[object, ...]:
    return site.name, site.options.weight, site.options.boost, site.options.category, site.groups


def update(db: Connection, site_id: int, **values: Any) -> None:
    db.execute(sites.update().where(sites.c.id == site_id).values(**values))


def note_link_changes(db: Connection, counts: Mapping[int, int], losers: Collection[int]) -> None:
    """Count the links that sites have gained or lost, and flag those whose routes may have been cut."""
    if rows := [{"site_id": site_id, "more": count} for site_id, count in sorted(counts.items()) if count]:
        more = sites.c.links_changed + bindparam("more")
        db.execute(sites.update().where(sites.c.id == bindparam("site_id")).values(links_changed=more), rows)
    if losers:
        db.execute(sites.update().where(sites.c.id.in_(losers)).values(links_lost=True))


def erase(db: Connection, site_id: int) -> None:
    """Delete all that the store holds of a site. The next sync takes its pages out of the index."""
    # A sync locks a site before its ranking too, so the two can't deadlock.
    db.execute(select(sites.c.id).where(sites.c.id == site_id).with_for_update())
    own = select(pages.c.id).where(pages.c.site_id == site_id)
    index_queue.mark_site(db, site_id)
    _note_new_audience(db, site_id, public=False)
    if db.dialect.name == "sqlite":
        db.exec_driver_sql("PRAGMA secure_delete=ON")
    robots_rules.erase(db, site_id)
    db.execute(links.delete().where(links.c.source_id.in_(own)))
    db.execute(sites.delete().where(sites.c.id == site_id))


def _note_new_audience(db: Connection, site_id: int, *, public: bool) -> None:
    """Record that other people may now see a site, so that searches don't wait for the index to learn it."""
    has_pages = db.scalar(select(exists().where(pages.c.site_id == site_id, pages.c.searchable)))
    site_access.note_regrouped(db, site_id, has_pages=bool(has_pages))
    if not (shared := link_graph.shared_urls(db, site_id)):
        return
    _mark_linked_elsewhere(db, site_id)
    site_rankings.make_provisional(db, {other for _, other in site_graphs.linked_sites(db, [site_id])})
    # Anchor text passes between sites: from this one to others, and from protected sites to this one.
    lent = link_graph.credited_with(db, {own.id for own, _ in shared if not own.searchable and not public})
    others = (get(db, other_id) for other_id in {row.site_id for _, row in shared})
    protected = {other.id for other in others if other and not other.public}
    lending = {row.id for _, row in shared if row.site_id in protected and not row.searchable}
    borrowed = link_graph.credited_with(db, lending)
    withheld_pages.withhold_anchor_text(db, [page_id for page_id, owner in lent.items() if owner != site_id])
    withheld_pages.withhold_anchor_text(db, [page_id for page_id, owner in borrowed.items() if owner == site_id])


def _mark_linked_elsewhere(db: Connection, site_id: int) -> None:
    """Queue other sites' pages for the index, if this site knows their URLs.

    They may carry this site's anchor text, also by way of a redirect or a duplicate.
    """
    met = pages.alias()
    keys = select(met.c.key).where(met.c.site_id == site_id)
    index_queue.mark_where(db, pages.c.key.in_(keys) & (pages.c.site_id != site_id))
