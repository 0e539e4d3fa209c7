"""A link that leaves one site joins the frontier of any other site whose scope covers it."""

from collections import defaultdict
from collections.abc import Iterable

from engine.crawl.admission import Admission
from engine.model import Page, Site
from engine.urls import host_of


class OtherSites:
    """Finds the other sites that want a URL which is out of one site's scope."""

    def __init__(self, sites: Iterable[Site] = ()) -> None:
        self._by_host: dict[str, list[Site]] = defaultdict(list)
        self._rules: dict[int, Admission] = {}
        # An outsider's link must not make the crawler spend a site's credentials.
        for site in sites:
            options = site.options
            if not (options.has_credentials or options.spider or options.folder) and options.depth != 0:
                self._by_host[host_of(site.landing_url or site.options.url)].append(site)

    def taking(self, page: Page, origin: Site) -> list[Site]:
        """The sites on other hosts whose scope covers a page.

        Links from a protected site are never passed to other sites.
        """
        if not origin.public or page.host == host_of(origin.landing_url or origin.options.url):
            return []
        return [site for site in self._by_host.get(page.host, ()) if self._takes(site, page)]

    def _takes(self, site: Site, page: Page) -> bool:
        if site.id not in self._rules:
            self._rules[site.id] = Admission(site)
        return self._rules[site.id].refusal(Page(0, site.id, page.key, page.url, page.host)) is None
