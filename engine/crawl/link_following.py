"""Follows visited pages' links: adds new URLs to the store and the frontier, and lowers the depth of known ones."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from engine.crawl import lifecycle
from engine.crawl.admission import REDIRECT, UNFOLLOWED, Admission, names_a_listing, role_of, step
from engine.crawl.cross_site_links import OtherSites
from engine.crawl.traps import Parent
from engine.document import Document, Link
from engine.model import Excluded, Page, Reason, Role
from engine.options import DAY
from engine.store.crawl import frontier, links, pages
from engine.store.database import Connection
from engine.store.indexing import index_queue
from engine.urls import host_of

# A URL with one of these reasons keeps it, unless a new link gives it a smaller depth or another role.
_FINAL = (Reason.OUT_OF_SCOPE, Reason.TOO_DEEP, Reason.HOST_BUDGET, Reason.URL_TOO_LONG, Reason.SIGN_OUT)
_UNREACHED = (Reason.NOFOLLOW, Reason.ORPHANED)
_CLOCK_SLACK = DAY  # a sitemap's date may be in any time zone


class LinkSource(NamedTuple):
    """A visited page, with its links by URL key."""

    page: Page
    document: Document | None
    links: Mapping[int, Link]


class LinkFollower:
    """Follows the links of one batch of visits. Most lead to a page that is known already, and cost one look-up."""

    def __init__(self, db: Connection, rules: Mapping[int, Admission], other_sites: OtherSites, now: float) -> None:
        self._db, self._rules, self._other_sites, self._now = db, rules, other_sites, now
        self._pages: dict[tuple[int, int], Page] = {}
        self._queued: list[Page] = []
        self._closer: dict[int, Page] = {}
        self.hosts: set[tuple[int, str]] = set()  # site and host of what it has queued

    def follow(self, sources: Sequence[LinkSource]) -> dict[int, dict[int, Link]]:
        """Give every link's target a row, and return each source's links by target id."""
        known = self._known(sources)
        offers = [
            (source, [(key, link) for key, link in source.links.items() if _matters(source.page, link, ids.get(key))])
            for source in sorted(sources, key=lambda source: source.page.depth)
            for ids in [known[source.page.site_id]]
        ]
        wanted = {row[0] for source, some in offers for key, _ in some if (row := known[source.page.site_id].get(key))}
        self._pages = {(page.site_id, page.key): page for page in pages.by_ids(self._db, wanted).values()}
        for source, some in offers:
            # URLs that a sitemap or a feed lists are never treated as a crawler trap.
            judged = some and source.page.reason is not Reason.LISTING
            parent = Parent(source.page, source.document) if judged and source.document else None
            for key, link in some:
                self._offer(source.page, parent, key, link)
        pages.save(self._db, [page for page in self._pages.values() if page.id])
        new = [page for page in self._pages.values() if not page.id]
        pages.add(self._db, new + self._hand_over(new))
        for page in new:
            known[page.site_id][page.key] = (page.id, page.depth, False)
        return {
            source.page.id: {ids[key][0]: link for key, link in source.links.items()}
            for source in sources
            for ids in [known[source.page.site_id]]
        }

    def finish(self) -> None:
        """Lower the depth of pages that now have a shorter path, and fill the frontier.

        Call this once the links are stored.
        """
        closer = self._closer
        while closer:
            frontier.rerank(self._db, closer)
            closer = self._pass_on(closer)
        frontier.add(self._db, [page.id for page in self._queued])
        self.hosts = {(page.site_id, page.host) for page in self._queued}

    def _known(self, sources: Iterable[LinkSource]) -> dict[int, dict[int, tuple[int, int, bool]]]:
        """By site and key: a page's id, its depth, and whether any link may change it."""
        known: dict[int, dict[int, tuple[int, int, bool]]] = defaultdict(dict)
        keys = set[int]().union(*(source.links for source in sources))
        for site_id, key, page_id, depth, is_open in pages.link_targets(self._db, keys, _FINAL):
            known[site_id][key] = (page_id, depth, bool(is_open))
        return known

    def _offer(self, source: Page, parent: Parent | None, key: int, link: Link) -> None:
        rules, role = self._rules[source.site_id], role_of(link.flags, source.role)
        hops = source.hops + 1 if link.flags & REDIRECT else 0
        page = self._pages.get((source.site_id, key))
        if page is None:
            page = self._pages[source.site_id, key] = _unreached(source, key, link.url, role, hops, self._now)
        if link.flags & UNFOLLOWED:
            return
        promoted = role is Role.PAGE and page.role is not Role.PAGE and not names_a_listing(page.url)
        if promoted:
            self._promote(page)
        depth = source.depth + step(link.flags, source.role, page.role)
        if depth < page.depth or promoted or page.reason in _UNREACHED:
            page.depth, page.found_on = depth, source.id
            if page.id:
                self._closer[page.id] = page
        page.hops = min(page.hops, hops)
        if page.next_visit is None:
            self._decide(page, rules.admit(page, parent, link.text))
        elif link.modified and page.visited_at and page.visited_at < link.modified <= self._now + _CLOCK_SLACK:
            self._queued.append(page)

    def _promote(self, page: Page) -> None:
        """Treat a URL as an ordinary page now that a normal link points to it.

        It was embedded media or a sitemap before.
        """
        if page.role is not Role.SITEMAP and page.searchable:
            index_queue.mark(self._db, [page.id])
        lifecycle.promote(page)
        if page.next_visit is not None:
            self._queued.append(page)

    def _decide(self, page: Page, refusal: Excluded | None) -> None:
        lifecycle.queue_or_refuse(page, refusal, self._now)
        if not refusal:
            self._queued.append(page)

    def _pass_on(self, closer: Mapping[int, Page]) -> dict[int, Page]:
        """Lower the depth of what these pages link to, and return the pages whose depth has fallen."""
        outgoing = links.followed_from(self._db, closer)
        targets = pages.by_ids(self._db, {target for _, target, _ in outgoing})
        improved: dict[int, Page] = {}
        for source_id, target_id, flags in outgoing:
            source, page = closer[source_id], targets[target_id]
            depth = source.depth + step(flags, source.role, page.role)
            if depth < page.depth:
                page.depth, page.found_on = depth, source_id
                improved[page.id] = page
                if page.reason is Reason.TOO_DEEP:
                    self._decide(page, self._rules[page.site_id].admit(page))
        pages.save(self._db, improved.values())
        return improved

    def _hand_over(self, new: Iterable[Page]) -> list[Page]:
        """For links that leave this site, add pages to the other sites whose scope covers them."""
        handed = [
            # It starts at the depth limit, so it is fetched but its links are not followed, until its own site links to
            # it.
            Page(0, site.id, page.key, page.url, page.host, depth=site.options.depth_limit, found_on=page.found_on)
            for page in new
            if page.reason is Reason.OUT_OF_SCOPE and page.role is Role.PAGE
            for site in self._other_sites.taking(page, self._rules[page.site_id].site)
        ]
        unknown = {(page.site_id, page.key): page for page in handed if (page.site_id, page.key) not in self._pages}
        for site_id, key, *_ in pages.link_targets(self._db, {page.key for page in handed}, _FINAL):
            unknown.pop((site_id, key), None)
        for page in unknown.values():
            page.first_seen = self._now
            self._decide(page, None)
        return list(unknown.values())


def _matters(source: Page, link: Link, known: tuple[int, int, bool] | None) -> bool:
    """Whether a link could change its target: the URL is new, its depth falls, or the link gives a date."""
    if known is None:
        return True
    _, depth, is_open = known
    if link.flags & UNFOLLOWED:
        return False
    if is_open or link.modified is not None:
        return True
    return depth > source.depth and depth > source.depth + step(link.flags, source.role, Role.PAGE)


def _unreached(source: Page, key: int, url: str, role: Role, hops: int, now: float) -> Page:
    """The row of a new URL. Its reason is `nofollow` until a link that may be followed is offered for it."""
    host = host_of(url)
    if host == source.host and not hops and source.role is not Role.SITEMAP:
        # Use the scheme that has just worked on this host. A redirect can still change it.
        url = f"{source.url.partition(':')[0]}:{url.partition(':')[2]}"
    page = Page(0, source.site_id, key, url, host, role, Reason.NOFOLLOW, first_seen=now)
    page.depth, page.hops, page.found_on = source.depth + 1, hops, source.id
    return page
