"""Whether a URL that a site has met is to be fetched."""

import re
from collections import Counter

from engine.crawl.scope import Scope
from engine.crawl.traps import Budgets, Parent, endless_path
from engine.document import LinkFlag
from engine.model import Excluded, Page, Reason, Role, Site
from engine.urls import fingerprint

MAX_URL_LENGTH = 8000
MAX_REDIRECTS = 20

_SIGN_OUT = re.compile(
    r"(?<![a-z])(do|user|app)?((log|sign)[-_ ]?(out|off)|end[-_]?session)(?![a-z])|(退出|登出|注销)(登[录錄入])?", re.I
)
# A link's text may name the user, or begin with an icon.
_SIGN_OUT_TEXT = re.compile(rf"\W*(安全)?(?:{_SIGN_OUT.pattern})\W*(\(.*\)|（.*）)?", re.I)

# Plain ints: arithmetic on an IntFlag is too slow for code that runs once per link.
REDIRECT, SITEMAP, FEED, EMBED, LISTED, UNFOLLOWED = map(
    int, (LinkFlag.REDIRECT, LinkFlag.SITEMAP, LinkFlag.FEED, LinkFlag.EMBED, LinkFlag.LISTED, LinkFlag.UNFOLLOWED)
)


def signs_out(url: str) -> bool:
    return _SIGN_OUT.search(url.split("/", 3)[3]) is not None


def role_of(flags: int, source: Role) -> Role:
    """What a link announces its target as."""
    if flags & REDIRECT:
        return source
    if flags & (SITEMAP | FEED):
        return Role.SITEMAP
    return Role.EMBED if flags & EMBED else Role.PAGE


def names_a_listing(url: str) -> bool:
    """Whether a URL that was announced as a sitemap or a feed is one even where a page plainly links to it."""
    return url.partition("?")[0].endswith((".xml", ".gz", ".txt", ".rss", ".atom"))


def step(flags: int, source: Role, target: Role) -> int:
    """The depth that a link adds. Redirects, nested sitemaps and a page's own images add none."""
    if source is Role.SITEMAP and target is not Role.SITEMAP:
        return 1
    if flags & EMBED:
        return int(target is Role.PAGE)
    return 0 if flags & (REDIRECT | SITEMAP) else 1


class Admission:
    """A site's rules, and what it has spent of its budgets."""

    def __init__(self, site: Site, depth_limit: int | None = None) -> None:
        self.depth_limit = site.options.depth if depth_limit is None else depth_limit
        self.budgets = Budgets()
        self.host_pages: Counter[str] = Counter()
        self.adopt(site)

    def adopt(self, site: Site) -> None:
        self.site, self.scope = site, Scope(site)

    @property
    def signature(self) -> int:
        """Changes whenever a URL's verdict could."""
        options = self.site.options
        rules = (options.url, options.depth, options.include, options.exclude, options.hosts, options.host_pages)
        return fingerprint(repr((rules, options.traps, options.auth, self.site.landing_url, self.depth_limit)))

    def refusal(self, page: Page) -> Excluded | None:
        """The verdict that follows from the URL and its route alone."""
        if page.root:
            return None
        if rule := self.scope.refusal(page.url, page.role):
            return Excluded(Reason.OUT_OF_SCOPE, rule)
        if len(page.url) > MAX_URL_LENGTH:
            return Excluded(Reason.URL_TOO_LONG, f"more than {MAX_URL_LENGTH:,} characters")
        if self.site.options.auth and signs_out(page.url):
            return Excluded(Reason.SIGN_OUT)
        if page.hops > MAX_REDIRECTS:
            return Excluded(Reason.BAD_REDIRECT, f"more than {MAX_REDIRECTS} redirects in a row lead here")
        if self.site.options.traps == "cut" and (trap := endless_path(page.url)):
            return Excluded(Reason.TRAP, trap)
        # A run's lower limit keeps new pages out, and never removes what the site's own limit let in.
        limit = max(self.depth_limit, self.site.options.depth) if page.next_visit is not None else self.depth_limit
        if page.depth > limit:
            return Excluded(Reason.TOO_DEEP, f"{page.depth} links from the start page, and the limit is {limit}")
        return None

    def admit(self, page: Page, parent: Parent | None = None, anchor_text: str = "") -> Excluded | None:
        """Judge a URL that is not being fetched yet, and charge it to its budgets where it is let in."""
        if refusal := self.refusal(page):
            return refusal
        options = self.site.options
        if options.auth and any(_SIGN_OUT_TEXT.fullmatch(line) for line in anchor_text.splitlines()):
            return Excluded(Reason.SIGN_OUT)
        open_web = not page.root and self.scope.is_open_web(page.host)
        if open_web and self.host_pages[page.host] >= options.host_pages:
            return Excluded(Reason.HOST_BUDGET, f"{page.host} has used its budget of {options.host_pages:,} URLs")
        if parent and options.traps == "cut" and page.role is Role.PAGE and (family := parent.family_of(page.url)):
            if not self.budgets.charge(family, parent.page.id):
                page.family = family.key if family.provisional else None  # which earns it a second look
                return Excluded(Reason.TRAP, family.description)
            page.family = family.key
        self.host_pages[page.host] += open_web
        return None
