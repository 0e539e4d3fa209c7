"""Which sites and pages an export holds."""

from collections import Counter
from collections.abc import Iterator, Sequence

from engine.errors import BadInput
from engine.model import Page, Site
from engine.store.crawl import sites, snapshots
from engine.store.crawl.snapshots import Snapshot
from engine.store.database import Connection
from engine.store.reports import exported_pages

NO_BODY = "whose files the store doesn't keep, such as images"
NO_ARCHIVE = "marked noarchive"


class ExportSelection:
    """The sites and pages to export. By default, only the public sites."""

    def __init__(self, db: Connection, names: Sequence[str] = (), *, protected: bool = False) -> None:
        self.db = db
        candidates = [sites.named(db, name) for name in dict.fromkeys(names)] or sites.every(db)
        self.sites = [site for site in candidates if site.public or names or protected]
        self.withheld = len(candidates) - len(self.sites)
        self.left_out: Counter[str] = Counter()  # pages, by why
        self.damaged_urls: list[str] = []  # also left out
        if not any(True for _ in self.pages()):
            advice = "Protected sites need --site or --protected." if self.withheld else "Run: orbweave crawl URL"
            raise BadInput(f"There is no page to export. {advice}")

    @property
    def private(self) -> bool:
        return not all(site.public for site in self.sites)

    def pages(self) -> Iterator[tuple[Site, Page]]:
        for site in self.sites:
            yield from ((site, page) for page in exported_pages.searchable(self.db, site.id))

    def aliases(self) -> Iterator[tuple[Page, str]]:
        for site in self.sites:
            yield from exported_pages.aliases(self.db, site.id)

    def copy_of(self, page: Page) -> Snapshot | None:
        """The page's snapshot, if there is a whole one that may be shown."""
        snapshot = snapshots.get(self.db, page.id)
        if snapshot is None and snapshots.find_damaged(self.db, [page.id]):
            self.damaged_urls.append(page.url)
            return None
        if snapshot is None or not snapshot.body or len(snapshot.body) < (page.size or 0):
            why = NO_BODY
        elif snapshot.document.noarchive:
            why = NO_ARCHIVE
        else:
            return snapshot
        if page.searchable:
            self.left_out[why] += 1
        return None
