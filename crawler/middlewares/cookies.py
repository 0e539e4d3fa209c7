"""Cookies, kept for one run. Each site has a jar for each host and port, so none can reach another server."""

from collections.abc import Mapping
from http.cookiejar import Cookie
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from engine.crawl.credentials import may_share_credentials
from engine.urls import host_of


class CookiesMiddleware:
    """Scrapy's own shares cookies between ports, and downloads the public suffix list.

    A request's meta may bring `jars` of its own, by host, in place of the site's.
    """

    def process_request(self, request: Request) -> None:
        fetcher, host = request.meta["fetcher"], host_of(request.url)
        # Kept with the request, so that a late answer to an old session can't reach the jars of a new one.
        jar = request.meta.setdefault("jars", fetcher.cookies).get(host)
        start = fetcher.site.options.url
        downgraded = (
            request.meta["session"] and host == host_of(start) and not may_share_credentials(start, request.url)
        )
        if jar and not downgraded:
            jar.add_cookie_header(request)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            jars: dict[str, CookieJar] = request.meta["jars"]
            jars.setdefault(host_of(request.url), CookieJar()).extract_cookies(response, request)
        return response


def from_browser(cookie: Mapping[str, Any]) -> Cookie:
    """It has no expiry: many servers extend a session while it is used, and only they can tell when it is over."""
    domain = cookie["domain"] if "." in cookie["domain"] else f"{cookie['domain']}.local"  # as http.cookiejar has it
    shared, rest = domain.startswith("."), {"HttpOnly": ""} if cookie.get("httpOnly") else {}
    name, value, path, secure = cookie["name"], cookie["value"], cookie["path"], cookie.get("secure", False)
    return Cookie(0, name, value, None, False, domain, shared, shared, path, True, secure, None, True, None, None, rest)


def from_header(header: str, url: str) -> list[Cookie]:
    pairs = (part.partition("=") for part in header.split("; "))
    domain = urlsplit(url).hostname
    return [from_browser({"name": name, "value": value, "domain": domain, "path": "/"}) for name, _, value in pairs]


def for_browser(cookie: Cookie, url: str) -> dict[str, str] | None:
    """None for a cookie that scripts may not read."""
    hidden = any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly")))
    plain = cookie.value and (cookie.name + cookie.value).isprintable() and not cookie.name.startswith("__")
    return {"name": cookie.name, "value": cookie.value or "", "url": url} if plain and not hidden else None
