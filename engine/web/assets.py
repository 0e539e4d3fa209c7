"""Style sheets, scripts and icons, read from the package so that they also work from an egg."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request, Response

from engine.urls import fingerprint

TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


@cache
def _assets() -> dict[str, str]:
    return {file.name: file.read_text("utf-8") for file in (files("engine.web") / "static").iterdir()}


def source(name: str) -> str:
    return _assets()[name]


@cache
def _version(name: str) -> str:
    return f"{fingerprint(source(name)):x}"[:8]


def asset_url(name: str) -> str:
    return f"/static/{name}?v={_version(name)}"


@router.get("/static/{name}")
async def asset(request: Request, name: str) -> Response:
    if name not in _assets():
        raise HTTPException(404)
    # Other sites load the embedded box by its plain name, so that must not be cached for long.
    seconds = 31_536_000 if request.query_params.get("v") == _version(name) else 3600
    headers = {"cache-control": f"public, max-age={seconds}"}
    return Response(source(name), media_type=TYPES[name.rpartition(".")[2]], headers=headers)


@router.get("/embed.js")
async def embed(request: Request) -> Response:
    return await asset(request, "embed.js")


@router.get("/favicon.ico")
async def favicon(request: Request) -> Response:
    return await asset(request, "icon.svg")
