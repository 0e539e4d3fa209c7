"""A second look at what was cut as a trap, once the pages that its budget let in have been read."""

from sqlalchemy import select

from engine.crawl import crawl_start
from engine.crawl.admission import Admission
from engine.crawl.traps import SAMPLE, bears_fruit
from engine.model import Reason
from engine.store.crawl import pages, snapshots
from engine.store.database import Connection
from engine.store.tables import crawl as tables

_column = tables.pages.c


def reopen_fruitful_families(db: Connection, rules: Admission, now: float) -> None:
    """Queue the cut URLs of each family whose latest pages have turned out to say something."""
    own = _column.site_id == rules.site.id
    cut = own & (_column.reason == Reason.TRAP)
    for family in db.scalars(select(_column.family).where(cut, _column.family.is_not(None)).distinct()).all():
        let_in = select(_column.id).where(own, _column.family == family, _column.next_visit.is_not(None))
        latest = pages.by_ids(db, db.scalars(let_in.order_by(_column.id.desc()).limit(SAMPLE)).all())
        read = snapshots.documents(db, [page.id for page in latest.values() if page.reason is Reason.INDEXED])
        if bears_fruit((latest[page_id].url, document) for page_id, document in sorted(read.items())):
            crawl_start.reconsider(db, rules, now, cut, _column.family == family)
