"""Requeues URLs that were cut as a crawler trap, if a sample of their family had real content."""

from engine.crawl import crawl_start
from engine.crawl.admission import Admission
from engine.crawl.traps import SAMPLE, has_real_content
from engine.model import Reason
from engine.store.crawl import snapshots, trap_families
from engine.store.database import Connection


def reopen_fruitful_families(db: Connection, rules: Admission, now: float) -> None:
    """Queue the cut URLs of each family whose latest pages have turned out to differ in their words."""
    site_id = rules.site.id
    for family in trap_families.with_cut_urls(db, site_id):
        latest = trap_families.latest_let_in(db, site_id, family, SAMPLE)
        read = snapshots.documents(db, [page.id for page in latest.values() if page.reason is Reason.INDEXED])
        if has_real_content((latest[page_id].url, document) for page_id, document in sorted(read.items())):
            crawl_start.reconsider(db, rules, trap_families.cut_urls(db, site_id, family), now)
