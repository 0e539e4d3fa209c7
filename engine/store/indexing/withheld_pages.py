"""Pages that searches must leave out because the index still holds something of them that is now hidden.

That is a page which has left the results, or a page that the index has with anchor text from a hidden page. Each is
recorded in the transaction that hides it, and is released when the sync clears its mark.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from sqlalchemy import ColumnElement, Select, Text, func, select, true

from engine.document import Kind
from engine.model import Page, Reason
from engine.store.database import Connection, SiteIds, among, chunks, upsert
from engine.store.indexing import index_queue
from engine.store.signals import link_graph
from engine.store.tables.access import withheld_pages
from engine.store.tables.crawl import marks, pages

# A file, or a page with no title, is shown under the text of the links to it.
_SHOWS_ANCHOR_TEXT = (func.coalesce(pages.c.kind, "") != Kind.PAGE.value) | (func.coalesce(pages.c.title, "") == "")

# Built once, since each search runs it. Thousands of ids reach Python far faster as one text than as rows.
_IDS = select(withheld_pages.c.whole, func.aggregate_strings(withheld_pages.c.page_id.cast(Text), ",")).group_by(
    withheld_pages.c.whole
)


@contextmanager
def noting_removals(db: Connection, changed: Sequence[Page]) -> Iterator[None]:
    """Use this around saving pages.

    It hides those that leave the results, and the anchor text that their links gave.
    """
    unsearchable = {page.id: page for page in changed if not page.searchable}
    was_searchable = link_graph.pages_whose_links_count(db, unsearchable)
    yield
    _withhold(db, [page_id for page_id, searchable in was_searchable.items() if searchable], whole=true())
    # A duplicate's text stays in the results under another URL, so its links give nothing away.
    hidden = [page_id for page_id in was_searchable if unsearchable[page_id].reason is not Reason.DUPLICATE]
    withhold_anchor_text(db, link_graph.credited_with(db, link_graph.targets_of_lost_texts(db, hidden)).keys())


def withhold_anchor_text(db: Connection, page_ids: Collection[int]) -> None:
    """Hide these pages' anchor text until they are indexed again, since some searchers must no longer see it."""
    _withhold(db, page_ids, whole=_SHOWS_ANCHOR_TEXT)


def _withhold(db: Connection, page_ids: Collection[int], whole: ColumnElement[bool]) -> None:
    index_queue.mark(db, page_ids)
    for chunk in chunks(sorted(page_ids)):
        chosen = select(pages.c.id, whole).where(pages.c.id.in_(chunk))
        statement = upsert(db, withheld_pages).from_select(["page_id", "whole"], chosen)
        either = withheld_pages.c.whole | statement.excluded.whole
        db.execute(statement.on_conflict_do_update(index_elements=["page_id"], set_={"whole": either}))


def ids_as_text(db: Connection) -> tuple[str, str]:
    """The pages that are withheld whole, and those whose anchor text is. Each text has commas between its ids."""
    found = dict(db.execute(_IDS).all())
    return found.get(True, ""), found.get(False, "")


def read_marks(db: Connection, site_ids: SiteIds) -> dict[int, int]:
    """The version of the mark of each withheld page of these sites, by page id."""
    return dict(db.execute(_marked(site_ids, marks.c.page_id, marks.c.version)).all())


def count_of_sites(db: Connection, site_ids: SiteIds) -> int:
    return db.scalar(_marked(site_ids, func.count())) or 0


def site_ids(db: Connection) -> set[int]:
    """The sites that have withheld pages."""
    return set(db.scalars(_marked(None, marks.c.site_id + 0).distinct()))


def _marked(site_ids: SiteIds, *columns: ColumnElement[int]) -> Select:
    # + 0: there are far fewer withheld pages than marks, so the index of the marks' sites must not lead.
    is_withheld = marks.c.page_id.in_(select(withheld_pages.c.page_id))
    return select(*columns).select_from(marks).where(is_withheld, among(marks.c.site_id + 0, site_ids))


def count(db: Connection) -> int:
    return db.scalar(select(func.count()).select_from(withheld_pages)) or 0
