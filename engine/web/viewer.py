"""Identifies who makes a request, by a proxy's header, an API token or a session, and gives their groups."""

import time
from dataclasses import dataclass
from ipaddress import ip_network

from fastapi import HTTPException, Request, Response

from engine.model import Site
from engine.options import PUBLIC, group_name
from engine.search.visibility import may_see
from engine.store.users import accounts
from engine.web.base_path import base_path
from engine.web.credentials import digest
from engine.web.request_guard import entries, from_elsewhere
from engine.web.services import services

SESSION_COOKIE = "orbweave_session"
YEAR = 365 * 86400
# A proxy that asks for a password of its own passes the browser's answer on to us.
_PROXY_SCHEMES = ("basic", "digest", "negotiate", "ntlm")


@dataclass(frozen=True, slots=True)
class Viewer:
    name: str | None = None
    groups: tuple[str, ...] = (PUBLIC,)
    admin: bool = False
    proxied: bool = False  # named by a proxy, so there is no session to end
    by_token: bool = False  # a program with an API token, which may not manage its user's account
    refreshes: int | None = None  # the id of the one site that its token may refresh

    def may_see(self, site: Site) -> bool:
        return may_see(self.groups, site.groups)


ANONYMOUS = Viewer()


def viewer(request: Request) -> Viewer:
    """Who is making the request. The first call reads the store, unless the request has no credentials."""
    if not hasattr(request.state, "viewer"):
        request.state.viewer = _identify(request)
    return request.state.viewer


def _identify(request: Request) -> Viewer:
    if from_elsewhere(request.headers):
        # Another site's script may be allowed to read this answer, so it gets none of the user's rights.
        return ANONYMOUS
    if named := _named_by_proxy(request):
        return named
    store = services(request).store
    if secret := _api_token(request):
        with store.read() as db:
            token = accounts.api_token(db, digest(secret))
        if token is None:
            raise HTTPException(401, "The API token is unknown or revoked.", {"WWW-Authenticate": "Bearer"})
        return Viewer(token.user.name, (PUBLIC, *token.groups), token.admin, by_token=True, refreshes=token.refreshes)
    user = None
    if session := request.cookies.get(SESSION_COOKIE):
        with store.read() as db:
            user = accounts.session_user(db, digest(session), time.time())
    return Viewer(user.name, (PUBLIC, *user.groups), user.admin) if user else ANONYMOUS


def _api_token(request: Request) -> str | None:
    """The token in the Authorization header. Any other header is refused, or its sender would silently miss pages."""
    scheme, _, token = request.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() == "bearer" and token:
        return token.strip()
    forwarded = request.state.through_proxy or "x-forwarded-for" in request.headers
    if not scheme or (forwarded and scheme.lower() in _PROXY_SCHEMES):
        return None
    raise HTTPException(401, "The Authorization header should read: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})


def _named_by_proxy(request: Request) -> Viewer | None:
    store = services(request).store
    if not request.state.through_proxy or not (name := _proxy_header(request, store.settings.proxy_user_header)):
        return None
    with store.read() as db:
        user = accounts.find(db, name)
    listed = entries(_proxy_header(request, store.settings.proxy_groups_header))
    groups = (*(user.groups if user else ()), *map(group_name, listed))
    return Viewer(name, (PUBLIC, *groups), bool(user and user.admin), proxied=True)


def _proxy_header(request: Request, name: str | None) -> str:
    values = request.headers.getlist(name) if name else []
    # Of two such headers, one is the client's own.
    return values[0].encode("latin-1").decode("utf-8", "replace").strip() if len(values) == 1 else ""


def address(request: Request) -> str:
    """Where a request comes from. An IPv6 client has a whole /64 to choose from."""
    host = request.client.host if request.client else ""
    try:
        return str(ip_network(f"{host}/64", strict=False)) if ":" in host and "." not in host else host
    except ValueError:
        return host


def set_cookie(request: Request, response: Response, name: str, value: str | None, seconds: float = YEAR) -> None:
    """Set a cookie that no script can read. None deletes it."""
    secure = request.scope["scheme"] == "https"
    max_age = 0 if value is None else int(seconds)
    path = base_path(request) or "/"
    response.set_cookie(name, value or "", max_age, path=path, secure=secure, httponly=True, samesite="lax")
