"""Middleware that checks the Host header, reads trusted proxies' headers, adds security headers and logs requests."""

import logging
import socket
import time
from ipaddress import ip_address, ip_network
from typing import Any

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from engine.config import Settings
from engine.errors import BadInput

access_log = logging.getLogger("orbweave.access")

DEFAULT_HEADERS = {
    "content-security-policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "private, no-cache",
}
# Nobody can register a name in these.
_LOCAL_DOMAINS = (".local", ".internal", ".home.arpa", ".localdomain", ".lan", ".home", ".corp")
UNKNOWN_HOST = "Orbweave doesn't answer to this host name. To allow it, add it to ORBWEAVE_ALLOWED_HOSTS.\n"


def entries(listed: str) -> list[str]:
    return [entry.strip() for entry in listed.split(",") if entry.strip()]


def host_name(authority: str) -> str:
    """The name in a Host header or an origin, without its scheme and port."""
    host = authority.rpartition("://")[2].lower().rstrip("/")
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _address(host: str) -> Any:
    try:
        return ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host == "localhost" or host.endswith(".localhost")


def from_elsewhere(headers: Headers) -> bool:
    """Whether a script or a form on another origin made the request. Following a link sends no Origin."""
    origin = headers.get("origin")
    if origin is None or headers.get("sec-fetch-site") == "same-origin":
        return False
    return "sec-fetch-site" in headers or origin.partition("://")[2] != headers.get("host")


class RequestGuard:
    def __init__(self, app: ASGIApp, settings: Settings, loopback: bool) -> None:
        try:
            self._proxies = [ip_network(entry) for entry in entries(settings.trusted_proxies)]
        except ValueError as error:
            raise BadInput(f"Bad setting trusted_proxies: {error}.") from None
        if settings.proxy_user_header and not self._proxies:
            raise BadInput("proxy_user_header needs trusted_proxies, the addresses that may send that header.")
        self._hosts = {host_name(entry) for entry in entries(settings.allowed_hosts)}
        self._loopback = loopback
        if not loopback:
            self._hosts |= {socket.gethostname().lower(), socket.getfqdn().lower()}
        self._app = app
        self._behind_proxy: Any = ProxyHeadersMiddleware(app, entries(settings.trusted_proxies))  # type: ignore[arg-type]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
                if origin := scope["state"].get("shared_with"):
                    headers["access-control-allow-origin"] = origin
                # No address, and no query string, which may hold a set-up token.
                took = (time.perf_counter() - started) * 1000
                access_log.info("%s %r %d %.1f ms", scope["method"], scope["path"], message["status"], took)
            await send(message)

        through_proxy = scope.setdefault("state", {})["through_proxy"] = self._trusts(scope)
        app = self._behind_proxy if through_proxy else self._app
        if not self._answers(host_name(Headers(scope=scope).get("host", "localhost"))):
            app = PlainTextResponse(UNKNOWN_HOST, 421)
        await app(scope, receive, send_guarded)

    def _trusts(self, scope: Scope) -> bool:
        peer = self._proxies and scope.get("client") and _address(scope["client"][0])
        return bool(peer) and any(peer in network for network in self._proxies)

    def _answers(self, host: str) -> bool:
        # A stranger's site can point its own name at this machine (DNS rebinding). That name must be in the public DNS.
        if host in self._hosts or "*" in self._hosts or _address(host) is not None or is_loopback(host):
            return True
        return not self._loopback and ("." not in host or host.endswith(_LOCAL_DOMAINS))
