"""Personal ranking. Its whole history is a cookie, which exists only once the searcher has opted in."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from fastapi import Request, Response

from engine.model import Page
from engine.store.crawl import sites
from engine.web.request_guard import from_elsewhere
from engine.web.services import services
from engine.web.viewer import set_cookie, viewer

COOKIE = "orbweave_personal"
EMPTY = "on"
REMEMBERED_CLICKS = 30
COUNTED_CLICKS = 20  # the rest is room for new clicks, so that they push none out that still count
FAVOURED_SITES = 3

_SETTLED, _NEW = "|", "~"
_CLICK = re.compile(r"([|~])(\d{1,15}):([A-Za-z-]{0,12})")


class _Click(NamedTuple):
    state: str  # it is new until the searcher next asks for a first page of results
    site_id: str
    language: str


@dataclass(frozen=True, slots=True)
class Favourites:
    sites: tuple[tuple[str, float], ...] = ()  # each with its clicks, as a share of those of the most clicked site
    language: str | None = None


def opted_in(request: Request) -> bool:
    return COOKIE in request.cookies and not from_elsewhere(request.headers)


def favourites(request: Request, page: int = 1) -> Favourites:
    """The sites and language that the searcher prefers, from their clicks.

    Later pages of results ignore clicks made since the first page, or the order would shift and repeat hits.
    """
    clicks = [click for click in _clicks(request) if page == 1 or click.state == _SETTLED][-COUNTED_CLICKS:]
    if not clicks:
        return Favourites()
    counts = Counter(int(click.site_id) for click in clicks).most_common(FAVOURED_SITES)
    languages = Counter(click.language for click in clicks if click.language)
    with services(request).store.read() as db:
        clicked = [(sites.get(db, site_id), count / counts[0][1]) for site_id, count in counts]
    favoured = tuple((site.name, share) for site, share in clicked if site and viewer(request).may_see(site))
    return Favourites(favoured, max(languages, key=languages.__getitem__, default=None))


def learn(request: Request, response: Response, page: Page) -> None:
    if opted_in(request):
        _save(request, response, [*_clicks(request), _Click(_NEW, str(page.site_id), page.language or "")])


def settle(request: Request, response: Response, page: int) -> None:
    """When a first page of results is served, mark all clicks as counted, so that later pages use the same ones."""
    clicks = _clicks(request)
    if page == 1 and any(click.state == _NEW for click in clicks):
        _save(request, response, [click._replace(state=_SETTLED) for click in clicks])


def _clicks(request: Request) -> list[_Click]:
    """The clicks in the cookie, oldest first."""
    return list(map(_Click._make, _CLICK.findall(request.cookies[COOKIE]))) if opted_in(request) else []


def _save(request: Request, response: Response, clicks: list[_Click]) -> None:
    written = "".join(f"{state}{site_id}:{language}" for state, site_id, language in clicks[-REMEMBERED_CLICKS:])
    set_cookie(request, response, COOKIE, EMPTY + written)
