"""Sites and their remembered options."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Row, bindparam, select

from engine.errors import BadInput, unknown
from engine.model import Site
from engine.options import SiteOptions
from engine.store.crawl import robots_rules
from engine.store.database import Connection, upsert
from engine.store.indexing import index_queue
from engine.store.tables.crawl import links, pages, sites
from engine.urls import without_scheme


def _site(row: Row[Any]) -> Site:
    return Site(row.id, row.name, SiteOptions.parse(row.options), row.landing_url, row.pass_started, row.crawled_at)


def every(db: Connection) -> list[Site]:
    return [_site(row) for row in db.execute(select(sites).order_by(sites.c.name))]


def get(db: Connection, site_id: int) -> Site | None:
    row = db.execute(select(sites).where(sites.c.id == site_id)).first()
    return _site(row) if row else None


def find(db: Connection, name: str) -> Site | None:
    if not name.isprintable():
        return None  # no name is, and PostgreSQL refuses even to look for a NUL
    row = db.execute(select(sites).where(sites.c.name == name)).first()
    return _site(row) if row else None


def named(db: Connection, name: str) -> Site:
    if site := find(db, name):
        return site
    raise BadInput(unknown("site", name, db.scalars(select(sites.c.name))))


def starting_at(db: Connection, url: str) -> Site | None:
    """The oldest site with this start URL, over http or https."""
    rest = without_scheme(url)
    same = sites.c.options["url"].as_string().in_([rest, f"http://{rest}", f"https://{rest}"])
    row = db.execute(select(sites).where(same).order_by(sites.c.id)).first()
    return _site(row) if row else None


def register(db: Connection, values: Mapping[str, Any]) -> Site:
    """Change the site that `name` or `url` stands for, or add it. Options that are left out stay as they were."""
    name, typed_url = values.get("name"), values.get("url")
    if name and (site := find(db, str(name).strip())):
        return change(db, site, values)
    if not typed_url:
        if name:
            named(db, name)
        SiteOptions.parse({**values, "url": "example.org"})  # a misspelt `url` is the likelier mistake
        raise BadInput("Say which site these options are for, with url or name.")
    if site := starting_at(db, SiteOptions.parse({"url": typed_url}).url):
        return change(db, site, values)
    options = SiteOptions.parse(values)
    name = options.name or _free_name(db, options.default_name())
    db.execute(upsert(db, sites).values(name=name, options=options.given()).on_conflict_do_nothing())
    return named(db, name)


def _free_name(db: Connection, wanted: str) -> str:
    name, number = wanted, 1
    while find(db, name):
        number += 1
        name = f"{wanted}-{number}"
    return name


def change(db: Connection, site: Site, values: Mapping[str, Any]) -> Site:
    """Set some options; an empty value restores the default. Marks the site's pages where the index holds it."""
    options = site.options.changed(values)
    if options.given() == site.options.given():
        return site
    name = options.name or site.name
    if name != site.name and find(db, name):
        raise BadInput(f"Another site is already named {name!r}.")
    if site.options.auth and not options.auth and not options.groups:
        # Its stored pages were fetched with credentials, so only `groups=public` may publish them.
        options = options.changed({"groups": site.groups})
    update(db, site.id, name=name, options=options.given())
    if options.url != site.options.url:
        # Its pages follow only once the new start page has answered, so a mistyped URL loses nothing.
        update(db, site.id, landing_url=None, pass_started=None, crawled_at=None, links_lost=True)
    changed = named(db, name)
    if _indexed(changed) != _indexed(site):
        index_queue.mark_site(db, site.id)
    if changed.groups != site.groups:
        _mark_linked_elsewhere(db, site.id)
    return changed


def _indexed(site: Site) -> tuple[object, ...]:
    return site.name, site.options.weight, site.options.category, site.groups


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
    own = select(pages.c.id).where(pages.c.site_id == site_id)
    index_queue.mark_site(db, site_id)
    _mark_linked_elsewhere(db, site_id)
    if db.dialect.name == "sqlite":
        db.exec_driver_sql("PRAGMA secure_delete=ON")
    robots_rules.erase(db, site_id)
    db.execute(links.delete().where(links.c.source_id.in_(own)))
    db.execute(sites.delete().where(sites.c.id == site_id))


def _mark_linked_elsewhere(db: Connection, site_id: int) -> None:
    """Other sites' pages may carry this one's anchor text, also by way of a redirect or a duplicate."""
    met = pages.alias()
    keys = select(met.c.key).where(met.c.site_id == site_id)
    index_queue.mark_where(db, pages.c.key.in_(keys) & (pages.c.site_id != site_id))
