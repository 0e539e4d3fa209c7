"""The operator's own look: the name from the settings, and a logo and a style sheet from the home folder."""

from contextlib import suppress
from dataclasses import dataclass

from fastapi import APIRouter, HTTPException, Request, Response

from engine.config import LOGO_FILES, STYLE_FILE, Settings
from engine.web.services import services

_TYPES = {"svg": "image/svg+xml", "png": "image/png", "webp": "image/webp", "jpg": "image/jpeg", "css": "text/css"}
# A logo that is opened by itself must run no script, and its own styles must still apply.
_SANDBOX = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True, slots=True)
class Branding:
    name: str
    logo: str | None  # the path of its route
    style: str | None


def of(settings: Settings) -> Branding:
    """Find the branding files. This runs for each request, so a change needs no restart."""
    logo = next(filter(None, (_path_of(settings, name) for name in LOGO_FILES)), None)
    return Branding(settings.name, logo, _path_of(settings, STYLE_FILE))


def _path_of(settings: Settings, name: str) -> str | None:
    with suppress(OSError):
        return f"/branding/{name}?v={(settings.home / name).stat().st_mtime_ns:x}"
    return None


@router.get("/branding/{name}")
def own_file(request: Request, name: str) -> Response:
    if name in (*LOGO_FILES, STYLE_FILE):
        headers = {"cache-control": "public, max-age=3600", "content-security-policy": _SANDBOX}
        with suppress(OSError):
            content = (services(request).store.settings.home / name).read_bytes()
            return Response(content, media_type=_TYPES[name.rpartition(".")[2]], headers=headers)
    raise HTTPException(404)
