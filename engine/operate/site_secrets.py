"""The secrets that a site's crawl needs, and whether this process could give them to a crawl that it starts."""

import os

from engine import site_headers
from engine.config import Settings
from engine.model import Site
from engine.operate import saved_sessions

SAVED_SIGN_IN = "the sign-in that `orbweave login` saves"


def needed(site: Site) -> list[str]:
    """The names of its environment variables, and SAVED_SIGN_IN if it needs that."""
    options = site.options
    own = SAVED_SIGN_IN if options.auth == "browser" else options.auth and options.auth_secret_env
    return [name for name in (own, *site_headers.variables(options.headers)) if name]


def missing(settings: Settings, site: Site) -> list[str]:
    """Those of the site's secrets that this process lacks. A scrapyd node has secrets of its own, and needs none."""
    if settings.scrapyd_url:
        return []
    return [
        name
        for name in needed(site)
        if not (saved_sessions.load(settings.home, site) if name == SAVED_SIGN_IN else os.environ.get(name, "").strip())
    ]
