"""Sends and keeps cookies. There is a jar for each host and port, so that no cookie can reach another server."""

import re
from collections.abc import Mapping
from http.cookiejar import Cookie
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from engine.crawl.credentials import may_share_credentials
from engine.urls import host_of

Jars = dict[str, CookieJar]  # by host and port

_LANGUAGE_TAG = re.compile(rb"[a-z]{2}([-_][a-z]{2,4})?", re.IGNORECASE)


class CookiesMiddleware:
    """Replaces Scrapy's cookies middleware, which shares cookies between ports and downloads the public suffix list.

    A request's meta may hold its own cookie `jars`, by host, which are used in place of the site's.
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
            jars: Jars = request.meta["jars"]
            lines = response.headers.getlist("Set-Cookie")
            if request.meta["session"] and not request.meta.get("signing_in"):
                # The pages behind a login share their cookies, and one link must not change the language of them all.
                lines = [line for line in lines if not _switches_language(line, request.url)]
            jar = jars.setdefault(host_of(request.url), CookieJar())
            jar.extract_cookies(Response(response.url, headers={"Set-Cookie": lines}), request)
        return response


def _switches_language(set_cookie: bytes, url: str) -> bool:
    """Whether a cookie's value is a language tag that the URL asked for, as /?lang=de does."""
    value = set_cookie.partition(b";")[0].partition(b"=")[2].strip()
    return bool(_LANGUAGE_TAG.fullmatch(value)) and value[:2].decode().lower() in re.split(r"[\W_]", url.lower())


def copy_jars(jars: Jars) -> Jars:
    copies = {host: CookieJar() for host in jars}
    for host, jar in jars.items():
        for cookie in jar:
            copies[host].set_cookie(cookie)
    return copies


def from_browser(cookie: Mapping[str, Any]) -> Cookie:
    """Converts Playwright's cookie, without its expiry: many servers extend a session while it is used."""
    domain = cookie["domain"] if "." in cookie["domain"] else f"{cookie['domain']}.local"  # as http.cookiejar has it
    shared, rest = domain.startswith("."), {"HttpOnly": ""} if cookie.get("httpOnly") else {}
    name, value, path, secure = cookie["name"], cookie["value"], cookie["path"], cookie.get("secure", False)
    return Cookie(0, name, value, None, False, domain, shared, shared, path, True, secure, None, True, None, None, rest)


def from_header(header: str, url: str) -> list[Cookie]:
    pairs = (part.partition("=") for part in header.split("; "))
    domain = urlsplit(url).hostname
    return [from_browser({"name": name, "value": value, "domain": domain, "path": "/"}) for name, _, value in pairs]


def for_browser(cookie: Cookie, url: str) -> dict[str, str] | None:
    """Converts a cookie for Playwright. None for one that scripts may not read."""
    hidden = any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly", "HTTPOnly")))
    plain = cookie.value and (cookie.name + cookie.value).isprintable() and not cookie.name.startswith("__")
    return {"name": cookie.name, "value": cookie.value or "", "url": url} if plain and not hidden else None
