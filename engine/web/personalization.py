"""Personal ranking. Its whole history is a cookie, which exists only once the searcher has opted in."""

import re
from collections import Counter
from dataclasses import dataclass

from fastapi import Request, Response

from engine.model import Page
from engine.store.crawl import sites
from engine.web.request_guard import from_elsewhere
from engine.web.services import services
from engine.web.viewer import set_cookie, visitor

COOKIE = "orbweave_personal"
EMPTY = "on"
REMEMBERED_CLICKS = 30
FAVOURED_SITES = 3

_CLICK = re.compile(r"\|(\d{1,15}):([A-Za-z-]{0,12})")


@dataclass(frozen=True, slots=True)
class Taste:
    sites: tuple[str, ...] = ()
    language: str | None = None


def opted_in(request: Request) -> bool:
    return COOKIE in request.cookies and not from_elsewhere(request.headers)


def _clicks(request: Request) -> list[tuple[str, str]]:
    """The site id and the language of each remembered click, oldest first."""
    return _CLICK.findall(request.cookies[COOKIE])[-REMEMBERED_CLICKS:] if opted_in(request) else []


def taste(request: Request) -> Taste:
    if not (clicks := _clicks(request)):
        return Taste()
    site_ids = Counter(int(site_id) for site_id, _ in clicks).most_common(FAVOURED_SITES)
    languages = Counter(language for _, language in clicks if language)
    with services(request).store.read() as db:
        favoured = [sites.get(db, site_id) for site_id, _ in site_ids]
    names = tuple(site.name for site in favoured if site and visitor(request).may_see(site))
    return Taste(names, max(languages, key=languages.__getitem__, default=None))


def learn(request: Request, response: Response, page: Page) -> None:
    if opted_in(request):
        clicks = [*_clicks(request), (page.site_id, page.language or "")]
        set_cookie(request, response, COOKIE, EMPTY + "".join(f"|{site}:{language}" for site, language in clicks))
