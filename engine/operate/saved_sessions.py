"""The sessions that `orbweave login` saves: one file for each site, outside the store and its backups."""

import json
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from urllib.parse import urlsplit

from engine.crawl.credentials import may_share_credentials
from engine.errors import Unavailable
from engine.model import Site
from engine.urls import host_of

State = dict[str, Any]  # Playwright's storage state: "cookies", and "origins" with what their scripts have stored


def path_of(home: Path, site: Site) -> Path:
    return home / "sessions" / f"{site.id}.json"


def own_part(state: State, site: Site) -> State:
    """Leave out the identity provider's session, which opens far more than this site."""
    start = site.options.url
    name = urlsplit(start).hostname or ""
    return {
        "cookies": [
            cookie
            for cookie in state["cookies"]
            if cookie["domain"].strip("[]") == name
            or (cookie["domain"].startswith(".") and f".{name}".endswith(cookie["domain"]))
        ],
        "origins": [origin for origin in state["origins"] if may_share_credentials(start, f"{origin['origin']}/")],
    }


def save(home: Path, site: Site, state: State) -> Path:
    path = path_of(home, site)
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        # A temporary file is its owner's alone from the first byte on.
        with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            json.dump({"host": host_of(site.options.url), "state": state}, file)
        return Path(file.name).replace(path)
    except OSError as error:
        raise Unavailable(f"Can't save the session in {path}: {error.strerror}.") from None


def load(home: Path, site: Site) -> State | None:
    """A site's saved session. None if none can be read, or the site has moved to another host since."""
    try:
        saved = json.loads(path_of(home, site).read_bytes())
        return own_part(saved["state"], site) if saved["host"] == host_of(site.options.url) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def erase(home: Path, site: Site) -> None:
    path_of(home, site).unlink(missing_ok=True)
