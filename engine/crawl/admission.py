"""Decides whether a newly found URL is fetched: by the site's scope, its depth, and its budgets."""

from collections import Counter

from engine.crawl.scope import Scope
from engine.crawl.sign_out import says_sign_out, signs_out
from engine.crawl.traps import Budgets, Parent, endless_path
from engine.document import LinkFlag
from engine.model import Excluded, Page, Reason, Role, Site
from engine.options import MAX_DEPTH
from engine.urls import fingerprint

MAX_URL_LENGTH = 8000
MAX_REDIRECTS = 20

# Plain ints: arithmetic on an IntFlag is too slow for code that runs once per link.
REDIRECT, SITEMAP, FEED, EMBED, LISTED, UNFOLLOWED = map(
    int, (LinkFlag.REDIRECT, LinkFlag.SITEMAP, LinkFlag.FEED, LinkFlag.EMBED, LinkFlag.LISTED, LinkFlag.UNFOLLOWED)
)


def role_of(flags: int, source: Role) -> Role:
    """The role that a link gives its target: a page, embedded media, or a sitemap."""
    if flags & REDIRECT:
        return source
    if flags & (SITEMAP | FEED):
        return Role.SITEMAP
    return Role.EMBED if flags & EMBED else Role.PAGE


def names_a_listing(url: str) -> bool:
    """Whether a URL has the file extension of a sitemap or a feed, so that an ordinary link doesn't make it a page."""
    return url.partition("?")[0].endswith((".xml", ".gz", ".txt", ".rss", ".atom"))


def step(flags: int, source: Role, target: Role) -> int:
    """The depth that a link adds. Redirects, nested sitemaps and a page's own images add none."""
    if source is Role.SITEMAP and target is not Role.SITEMAP:
        return 1
    if flags & EMBED:
        return int(target is Role.PAGE)
    return 0 if flags & (REDIRECT | SITEMAP) else 1


class Admission:
    """Applies a site's rules to new URLs, and counts them against its budgets."""

    def __init__(self, site: Site, depth_limit: int | None = None) -> None:
        self.depth_limit = site.options.depth_limit if depth_limit is None else depth_limit
        self.budgets = Budgets()
        self.pages = 0  # the URLs that count against page_budget
        self.host_pages: Counter[str] = Counter()
        self.adopt(site)

    def adopt(self, site: Site) -> None:
        self.site, self.scope = site, Scope(site)

    @property
    def signature(self) -> int:
        """A hash of the options that decide which URLs are crawled.

        When it changes, the known URLs are checked again.
        """
        options = self.site.options
        rules = (options.url, options.depth, options.include, options.exclude, options.hosts, options.host_pages)
        limits = (options.traps, options.page_budget, self.depth_limit)
        sign_in = options.auth or ("headers" if options.has_credentials else None)
        return fingerprint(repr((rules, limits, sign_in, self.site.landing_url)))

    def refusal(self, page: Page) -> Excluded | None:
        """Why a URL is left out whatever the budgets are, or None."""
        if page.root:
            return None
        if self.site.options.spider:
            return Excluded(Reason.NOT_YIELDED)  # the spider follows links by itself
        if rule := self.scope.refusal(page.url, page.role):
            return Excluded(Reason.OUT_OF_SCOPE, rule)
        if len(page.url) > MAX_URL_LENGTH:
            return Excluded(Reason.URL_TOO_LONG, f"more than {MAX_URL_LENGTH:,} characters")
        if self.site.options.has_credentials and signs_out(page.url):
            return Excluded(Reason.SIGN_OUT)
        if page.hops > MAX_REDIRECTS:
            return Excluded(Reason.BAD_REDIRECT, f"more than {MAX_REDIRECTS} redirects in a row lead here")
        if self.site.options.traps == "cut" and (trap := endless_path(page.url)):
            return Excluded(Reason.TRAP, trap)
        # A lower depth limit for this run only keeps new pages out. It never removes pages that the site's own limit
        # allowed.
        limit = self.depth_limit if page.next_visit is None else max(self.depth_limit, self.site.options.depth_limit)
        if page.depth > MAX_DEPTH:  # behind a page that only another site links to
            return Excluded(Reason.TOO_DEEP, "no route leads to it from the site's own start page")
        if page.depth > limit:
            return Excluded(Reason.TOO_DEEP, f"{page.depth} links from the start page, and the limit is {limit}")
        return None

    def admit(self, page: Page, parent: Parent | None = None, anchor_text: str = "") -> Excluded | None:
        """Decide whether a URL that is not crawled yet should be. If so, count it against its budgets."""
        if refusal := self.refusal(page):
            return refusal
        options = self.site.options
        if options.has_credentials and says_sign_out(anchor_text):
            return Excluded(Reason.SIGN_OUT)
        counts = page.role is not Role.EMBED
        if counts and not page.root and self.pages >= options.page_budget:
            return Excluded(Reason.PAGE_BUDGET, f"page_budget is {options.page_budget:,}")
        open_web = not page.root and self.scope.is_open_web(page.host)
        if open_web and self.host_pages[page.host] >= options.host_pages:
            return Excluded(Reason.HOST_BUDGET, f"{page.host} has used its budget of {options.host_pages:,} URLs")
        if parent and options.traps == "cut" and page.role is Role.PAGE and (family := parent.family_of(page.url)):
            if not self.budgets.charge(family, parent.page.id):
                page.family = family.key if family.provisional else None  # so that trap_review finds it
                return Excluded(Reason.TRAP, family.description)
            page.family = family.key
        self.pages += counts
        self.host_pages[page.host] += open_web
        return None
