"""The link graph."""

from array import array
from collections.abc import Collection, Iterable, Mapping

from sqlalchemy import bindparam, select

from engine.document import Link, LinkFlag
from engine.store.bulk_rows import insert_rows
from engine.store.database import Connection, chunks, one_of
from engine.store.tables.crawl import links, pages

_ONE_LINK = links.delete().where(links.c.source_id == bindparam("source"), links.c.target_id == bindparam("target"))
_FOLLOWED = links.c.flags.bitwise_and(int(LinkFlag.UNFOLLOWED)) == 0


class Difference:
    """What replacing some pages' links has changed."""

    def __init__(self) -> None:
        self.targets: set[int] = set()
        self.count_by_source: dict[int, int] = {}
        self.sources_with_losses: set[int] = set()


def replace(db: Connection, outgoing: Mapping[int, Mapping[int, Link]], now: float) -> Difference:
    """Make these the links of their sources, by target id. A link that stays keeps its age."""
    stored: dict[int, dict[int, tuple[int, int, str]]] = {}
    for chunk in chunks(outgoing):
        for source, target, flags, first_seen, text in db.execute(
            select(links).where(one_of(db, links.c.source_id, chunk))
        ):
            stored.setdefault(source, {})[target] = (flags, first_seen, text)
    difference, stale, rows, today = Difference(), [], [], int(now)
    for source, current in outgoing.items():
        if before := stored.get(source):
            kept = {
                target
                for target, link in current.items()
                if (old := before.get(target)) and (old[0], old[2]) == (link.flags, link.text)
            }
            gone = before.keys() - kept
            stale += [{"source": source, "target": target} for target in gone]
            difference.targets |= gone
            if any(target not in current or current[target].flags != before[target][0] for target in gone):
                difference.sources_with_losses.add(source)
            fresh = [
                (source, target, int(link.flags), before[target][1] if target in before else today, link.text)
                for target, link in current.items()
                if target not in kept
            ]
            difference.count_by_source[source] = len(before.keys() ^ current.keys())
        else:
            fresh = [(source, target, int(link.flags), today, link.text) for target, link in current.items()]
            difference.count_by_source[source] = len(fresh)
        rows += fresh
    difference.targets.update([row[1] for row in rows])
    if stale:
        db.execute(_ONE_LINK, stale)
    insert_rows(db, links, rows)
    return difference


def followed_from(db: Connection, source_ids: Iterable[int]) -> list[tuple[int, int, int]]:
    """Source, target and flags of the links that the crawler follows out of these pages."""
    statement = select(links.c.source_id, links.c.target_id, links.c.flags).where(_FOLLOWED)
    return [
        (source, target, flags)
        for chunk in chunks(source_ids)
        for source, target, flags in db.execute(statement.where(one_of(db, links.c.source_id, chunk)))
    ]


def graph(db: Connection, source_ids: Iterable[int]) -> dict[int, "array[int]"]:
    """Each page's followed links, as targets and flags in turn. Arrays keep millions of links small."""
    outgoing: dict[int, array[int]] = {}
    for chunk in chunks(source_ids, 500):
        for source, target, flags in followed_from(db, chunk):
            if source not in outgoing:
                outgoing[source] = array("q")
            outgoing[source].extend((target, flags))
    return outgoing


def keys_linked_from_other_sites(db: Connection, site_id: int, keys: Collection[int]) -> set[int]:
    """Those of these URLs that a page on another host, of another site, links to."""
    source = pages.alias()
    statement = (
        select(pages.c.key)
        .join(links, links.c.target_id == pages.c.id)
        .join(source, source.c.id == links.c.source_id)
        .where(pages.c.site_id != site_id, source.c.host != pages.c.host, _FOLLOWED)
    )
    return {key for chunk in chunks(keys) for key in db.scalars(statement.where(one_of(db, pages.c.key, chunk)))}
