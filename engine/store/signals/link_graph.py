"""The link graph as ranking reads it: who links to a page, and where a link's credit ends up."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import ColumnElement, exists, func, select

from engine.document import LinkFlag
from engine.model import Reason
from engine.store.database import Connection, chunks, one_of
from engine.store.tables.crawl import links, pages

_NO_CREDIT = int(LinkFlag.NOFOLLOW | LinkFlag.LISTED)
_FOR_MACHINES = int(LinkFlag.CANONICAL | LinkFlag.REDIRECT | LinkFlag.FEED | LinkFlag.SITEMAP)
# A page may link to a URL for readers as well as for machines, and then the link has a text.
PASSES_CREDIT = (links.c.flags.bitwise_and(_NO_CREDIT) == 0) & (
    (links.c.flags.bitwise_and(_FOR_MACHINES) == 0) | (links.c.text != "")
)
# The links of a page that is kept out of the results on purpose still count. Those of a removed page don't.
LINKS_COUNT = pages.c.searchable | (pages.c.reason == Reason.NOINDEX) | (pages.c.reason == Reason.LANGUAGE)


class Node(NamedTuple):
    id: int
    site_id: int
    key: int
    searchable: bool
    target_id: int | None


_NODE = select(*(pages.c[name] for name in Node._fields))


def _nodes(db: Connection, column: ColumnElement[int], values: Iterable[int]) -> list[Node]:
    return [Node(*row) for chunk in chunks(values) for row in db.execute(_NODE.where(one_of(db, column, chunk))).all()]


def ends(db: Connection, page_ids: Iterable[int]) -> set[int]:
    """The searchable pages that may get the credit for links to these pages, through redirects, duplicates or other
    sites.
    """
    found: set[int] = set()
    keys: set[int] = set()
    reached = _nodes(db, pages.c.id, page_ids)
    while new := {node.key for node in reached} - keys:
        keys |= new
        same_url = _nodes(db, pages.c.key, new)
        found.update(node.id for node in same_url if node.searchable)
        reached = _nodes(db, pages.c.id, {node.target_id for node in same_url if node.target_id is not None})
    return found


def credited_with(db: Connection, page_ids: Iterable[int]) -> dict[int, int]:
    """The searchable pages that get the anchor text of links to these pages, with their sites.

    The reverse of `aliases`.
    """
    found: dict[int, int] = {}
    seen: set[int] = set()
    reached = _nodes(db, pages.c.id, page_ids)
    while reached := [node for node in reached if node.id not in seen]:
        seen.update(node.id for node in reached)
        found |= {node.id: node.site_id for node in reached if node.searchable}
        passing_on = [node for node in reached if not node.searchable]
        reached = _nodes(db, pages.c.id, {node.target_id for node in passing_on if node.target_id is not None})
        reached += _nodes(db, pages.c.key, {node.key for node in passing_on if node.target_id is None})
    return found


def pages_whose_links_count(db: Connection, page_ids: Iterable[int]) -> dict[int, bool]:
    """Those of these pages that give anchor text to others, and whether each is searchable itself."""
    statement = select(pages.c.id, pages.c.searchable).where(LINKS_COUNT)
    rows = (db.execute(statement.where(one_of(db, pages.c.id, chunk))) for chunk in chunks(page_ids))
    return {page_id: searchable for chunk in rows for page_id, searchable in chunk}


def targets_of_lost_texts(db: Connection, source_ids: Iterable[int]) -> set[int]:
    """The targets of these pages' links whose anchor text no other valid link gives them."""
    lost = links.alias()
    same_link = (links.c.target_id == lost.c.target_id, links.c.text == lost.c.text, pages.c.id == links.c.source_id)
    gave_text = (lost.c.text != "", lost.c.flags.bitwise_and(_NO_CREDIT) == 0)
    statement = select(lost.c.target_id).where(*gave_text, ~exists().where(*same_link, PASSES_CREDIT, LINKS_COUNT))
    rows = (db.scalars(statement.where(one_of(db, lost.c.source_id, chunk))) for chunk in chunks(source_ids))
    return {target_id for chunk in rows for target_id in chunk}


def shared_urls(db: Connection, site_id: int) -> list[tuple[Node, Node]]:
    """The URLs that this site and another have both met, each as this site's row and the other's."""
    other = pages.alias()
    statement = _NODE.add_columns(*(other.c[name] for name in Node._fields))
    rows = db.execute(statement.where(pages.c.site_id == site_id, other.c.key == pages.c.key, other.c.id != pages.c.id))
    width = len(Node._fields)
    return [(Node(*row[:width]), Node(*row[width:])) for row in rows]


def aliases(db: Connection, targets: dict[int, int]) -> dict[int, set[int]]:
    """For searchable pages, given as id and key, all the rows whose links they are credited with.

    Those are the page, its redirects and exact duplicates, and other sites' records of any of these URLs.
    """
    found = {page_id: {page_id} for page_id in targets}
    reached = [(page_id, page_id, key) for page_id, key in targets.items()]
    while reached:
        pointing, same_url = defaultdict(list), defaultdict(list)
        for node in _nodes(db, pages.c.target_id, {page_id for _, page_id, _ in reached}):
            pointing[node.target_id].append(node)
        for node in _nodes(db, pages.c.key, {key for _, _, key in reached}):
            if node.target_id is None:
                same_url[node.key].append(node)
        earlier, reached = reached, []
        for end, page_id, key in earlier:
            for node in pointing[page_id] + same_url[key]:
                if not node.searchable and node.id not in found[end]:
                    found[end].add(node.id)
                    reached.append((end, node.id, node.key))
    return found


def incoming(db: Connection, page_ids: Iterable[int]) -> dict[int, list[tuple[int, int, str, int]]]:
    """The links to each page, as the linking site, the flags, the text, and how many pages link like that."""
    columns = links.c.target_id, pages.c.site_id, links.c.flags, links.c.text
    statement = select(*columns, func.count()).join_from(links, pages, pages.c.id == links.c.source_id)
    statement = statement.where(PASSES_CREDIT, LINKS_COUNT, links.c.source_id != links.c.target_id).group_by(*columns)
    found = defaultdict(list)
    for chunk in chunks(page_ids):
        rows = db.execute(statement.where(one_of(db, links.c.target_id, chunk))).all()
        for target_id, site_id, flags, text, count in rows:
            found[target_id].append((site_id, flags, text, count))
    return found


def link_text(db: Connection, page_id: int) -> str:
    """The texts of a page's own links, one a line."""
    shown = links.c.flags.bitwise_and(int(LinkFlag.MAIN | LinkFlag.EMBED)) == int(LinkFlag.MAIN)
    return "\n".join(db.scalars(select(links.c.text).where(links.c.source_id == page_id, shown)))
