"""Turns the spider's arguments into a plan of which sites and pages to crawl."""

import os
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scrapy.settings import BaseSettings

from engine.crawl.build_folder import BuildFolder
from engine.errors import BadInput
from engine.model import Page, Site
from engine.operate import site_changes
from engine.operate.confirmation import with_confirmation
from engine.options import MAX_DEPTH, RunOptions, SiteOptions
from engine.store.crawl import frontier, pages, sites
from engine.store.database import Connection, Store
from engine.urls import not_a_website

_FROM_SCRAPYD = ("_job", "_version")


@dataclass(frozen=True, slots=True)
class JobPlan:
    sites: list[Site]
    named: bool  # a deep crawl of one site, and not a refresh
    options: RunOptions
    depth_limit: int | None  # Scrapy's DEPTH_LIMIT, which stands in for the site's depth during this run
    pages: dict[int, list[Page]] = field(default_factory=dict)  # by site id, where only these are to be fetched

    @property
    def is_for_every_site(self) -> bool:
        """Whether the job was given no site that exists. It then also does the work that spans the installation."""
        return not (self.named or self.pages or (self.options.due and self.sites))


def make_plan(store: Store, arguments: Mapping[str, Any], scrapy_settings: BaseSettings) -> JobPlan:
    """Check the arguments, and remember those that describe a site."""
    given = {key: value for key, value in arguments.items() if key not in _FROM_SCRAPYD}
    options = RunOptions.parse({key: given.pop(key) for key in RunOptions.model_fields if key in given})
    limit = str(scrapy_settings.get("DEPTH_LIMIT") or 0)
    if not limit.isdecimal():
        raise BadInput(f"Bad setting DEPTH_LIMIT={limit}: it should be a whole number, or 0 for the site's own depth.")
    depth_limit = min(int(limit), MAX_DEPTH) or None
    if given:
        with store.read() as db:
            values = _name_or_url(db, given)
        if values.get("folder") and values.get("url"):
            _check_folder(SiteOptions.parse({name: values[name] for name in ("url", "folder")}))
        site = with_confirmation(lambda yes: site_changes.register(store, values, yes=yes), yes=options.yes)
        if depth_limit:
            depth_limit = min(depth_limit, site.options.depth_limit)
        return JobPlan([_crawlable(site)], True, options, depth_limit)
    with store.read() as db:
        if options.pages:
            by_site: dict[int, list[Page]] = {}
            for page in pages.by_ids(db, options.pages).values():
                by_site.setdefault(page.site_id, []).append(page)
            owners = [_crawlable(site) for site in sites.by_ids(db, by_site).values()]
            return JobPlan(owners, False, options, depth_limit, by_site)
        if options.recheck:
            return JobPlan(
                [_crawlable(site) for site in [sites.get(db, options.recheck)] if site], True, options, depth_limit
            )
        due = sites.by_ids(db, options.due or frontier.due_sites(db, time.time()))
    chosen = sorted(due.values(), key=lambda site: site.name)
    return JobPlan(
        [site for site in chosen if not (site.options.spider or site.options.folder)], False, options, depth_limit
    )


def _crawlable(site: Site) -> Site:
    if spider := site.options.spider:
        raise BadInput(f"The pages of {site.name} come from a spider of your own. Run it with: scrapy crawl {spider}")
    _check_folder(site.options)
    return site


def _check_folder(options: SiteOptions) -> None:
    if options.folder:
        BuildFolder(options.folder, options.url).check()


def _name_or_url(db: Connection, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with `site` replaced by `name` or `url`, whichever it is.

    scrapyd needs `site`, since it keeps the argument `name` for itself.
    """
    if "site" not in given:
        return given
    text = given.pop("site")
    is_name = "url" in given or ("name" not in given and sites.find(db, text))
    # A folder may be named after a host, as a mirror's is. Then the host is meant.
    if not is_name and re.match(r"(?!localhost\b)[^.:/]+(/|$)", text) and os.path.exists(text):  # noqa: PTH110
        raise not_a_website(text)
    if not is_name and not re.search(r"[.:/]|^localhost$", text):
        sites.named(db, text)  # raises an error that suggests the closest name
    return given | {"name" if is_name else "url": text}
