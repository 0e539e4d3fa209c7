"""The stored templates: the lines that repeat across each site, and the endings of its titles."""

import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import select

from engine.store import facts
from engine.store.database import Connection, chunks, one_of
from engine.store.tables.crawl import pages, sites
from engine.store.tables.signals import signals, templates, title_suffixes

SUFFIXES_VERSION = "title_suffixes_version"  # a fact that changes whenever a site's suffixes do


class SiteTemplate(NamedTuple):
    """A row of the table `templates`, where each field is described."""

    stamp: int
    repeated: list[str]
    sitewide: dict[str, int]
    indexed_on: list[int]


class Member(NamedTuple):
    """A searchable HTML page of a site."""

    key: int
    id: int
    stamp: int
    url: str
    language: str | None
    title: str | None


_MEMBER = select(pages.c.key, pages.c.id, signals.c.stamp, pages.c.url, pages.c.language, pages.c.title).where(
    pages.c.id == signals.c.page_id, pages.c.searchable, pages.c.kind == "page"
)


def of_site(db: Connection, site_id: int) -> dict[int, SiteTemplate]:
    """The template of each part of the site."""
    columns = (templates.c[name] for name in SiteTemplate._fields)
    rows = db.execute(select(templates.c.part, *columns).where(templates.c.site_id == site_id))
    return {part: SiteTemplate(*values) for part, *values in rows}


def replace(db: Connection, site_id: int, new: Mapping[int, SiteTemplate], dropped: Iterable[int]) -> None:
    for chunk in chunks([*new, *dropped]):
        db.execute(templates.delete().where(templates.c.site_id == site_id, templates.c.part.in_(chunk)))
    if new and _lock_site(db, site_id):
        rows = [{"site_id": site_id, "part": part, **template._asdict()} for part, template in new.items()]
        db.execute(templates.insert(), rows)


def suffixes(db: Connection, site_ids: Iterable[int]) -> dict[int, list[str]]:
    """The endings of titles, for those of the sites that have any."""
    return dict(db.execute(select(title_suffixes).where(title_suffixes.c.site_id.in_(list(site_ids)))).all())


def replace_suffixes(db: Connection, site_id: int, new: list[str]) -> None:
    if suffixes(db, [site_id]).get(site_id, []) == new:
        return
    db.execute(title_suffixes.delete().where(title_suffixes.c.site_id == site_id))
    if new and _lock_site(db, site_id):
        db.execute(title_suffixes.insert(), {"site_id": site_id, "suffixes": new})
    facts.put(db, SUFFIXES_VERSION, uuid.uuid4().hex)


def _lock_site(db: Connection, site_id: int) -> bool:
    """Keep a site from being erased in this transaction. False if it is gone already."""
    return bool(db.scalar(select(sites.c.id).where(sites.c.id == site_id).with_for_update(read=True, key_share=True)))


def members(db: Connection, site_id: int) -> Iterator[Member]:
    """A site's searchable HTML pages, in the order of their URL keys."""
    by_key = pages.c.key + 0  # + 0: not by the index of all sites' keys
    statement = _MEMBER.where(signals.c.site_id == site_id).order_by(by_key)
    return map(Member._make, db.execute(statement.execution_options(yield_per=2000)))


def members_by_ids(db: Connection, page_ids: Iterable[int]) -> list[Member]:
    """Those of a few pages that are searchable HTML pages, in the order of their URL keys."""
    return sorted(map(Member._make, db.execute(_MEMBER.where(one_of(db, pages.c.id, page_ids)))))
