"""The groups that may find each site, and the sites for which the index may hold other groups."""

import uuid
from collections.abc import Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, bindparam, select

from engine.model import Site
from engine.options import SiteOptions
from engine.store import facts
from engine.store.database import Connection, SiteIds, among, upsert
from engine.store.tables.access import regrouped_sites
from engine.store.tables.crawl import sites

VERSION = "site_access_version"  # a fact that changes whenever a site is added, is erased or gets other groups


class GroupChange(NamedTuple):
    version: int
    groups: tuple[str, ...]  # empty for a site that was erased


def note_new_sites(db: Connection) -> None:
    facts.put(db, VERSION, uuid.uuid4().hex)


def note_regrouped(db: Connection, site_id: int, *, has_pages: bool) -> None:
    """Record that a site got other groups or was erased. The index needs an update only if the site `has_pages`."""
    statement = upsert(db, regrouped_sites).values(site_id=site_id, version=int(has_pages), written_version=0)
    later = {"version": regrouped_sites.c.version + int(has_pages)}
    db.execute(statement.on_conflict_do_update(index_elements=["site_id"], set_=later))
    facts.put(db, VERSION, uuid.uuid4().hex)


def groups_of_every_site(db: Connection) -> dict[int, tuple[str, ...]]:
    return {row.id: _groups(row) for row in db.execute(select(sites.c.id, sites.c.name, sites.c.options))}


def regrouped(db: Connection) -> dict[int, GroupChange]:
    """Each site whose groups have ever changed, with its latest change."""
    return _changes(db)


def unwritten(db: Connection, site_ids: SiteIds = None) -> dict[int, GroupChange]:
    """The changes that the index is not known to have, by site id."""
    is_unwritten = regrouped_sites.c.version != regrouped_sites.c.written_version
    return _changes(db, is_unwritten, among(regrouped_sites.c.site_id, site_ids))


def note_written(db: Connection, changes: Mapping[int, GroupChange]) -> None:
    statement = regrouped_sites.update().where(regrouped_sites.c.site_id == bindparam("site"))
    rows = [{"site": site_id, "written": change.version} for site_id, change in sorted(changes.items())]
    db.execute(statement.values(written_version=bindparam("written")), rows)


def _changes(db: Connection, *conditions: ColumnElement[bool]) -> dict[int, GroupChange]:
    statement = select(regrouped_sites.c.site_id.label("id"), regrouped_sites.c.version, sites.c.name, sites.c.options)
    statement = statement.outerjoin_from(regrouped_sites, sites, sites.c.id == regrouped_sites.c.site_id)
    rows = db.execute(statement.where(*conditions))
    return {row.id: GroupChange(row.version, _groups(row) if row.name else ()) for row in rows}


def _groups(row: Row[*tuple[Any, ...]]) -> tuple[str, ...]:
    # The options were checked when they were stored. Checking those of thousands of sites again takes a second.
    return tuple(Site(row.id, row.name, SiteOptions.model_construct(**row.options)).groups)
