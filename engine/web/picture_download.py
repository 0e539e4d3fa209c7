"""Fetches a hit's picture for the searcher, so that the picture's host never learns who searched, or for what."""

import socket
from collections.abc import Callable
from typing import Any, NamedTuple

import filetype
import pycurl

from engine.config import Settings
from engine.crawl.addresses import is_public
from engine.crawl.authorities import trusted_authorities
from engine.urls import host_of, resolve

MOST_BYTES = 4 * 2**20
_SECONDS = 5
_MOST_REDIRECTS = 3
_SVG = "image/svg+xml"
_SHOWN_BY_BROWSERS = ("image/jpeg", "image/png", "image/apng", "image/gif", "image/webp", "image/avif", _SVG)


class Picture(NamedTuple):
    content_type: str
    body: bytes


def download(
    settings: Settings, url: str, may_fetch: Callable[[str], bool], is_named: Callable[[str], bool]
) -> Picture | None:
    """Download a picture, or return None. As in a crawl, only a host that `is_named` may have a private address."""
    for _ in range(_MOST_REDIRECTS + 1):
        if not may_fetch(url):
            return None
        try:
            status, content_type, onward, body = _get(settings, url, is_named(host_of(url)))
        except pycurl.error:
            return None
        if not onward or not (target := resolve(url, onward)):
            found = filetype.guess_mime(body) or (_SVG if content_type.startswith(_SVG) else None)
            return Picture(found, body) if status == 200 and found in _SHOWN_BY_BROWSERS else None
        url = target
    return None


def _get(settings: Settings, url: str, may_be_private: bool) -> tuple[int, str, str | None, bytes]:
    def open_socket(_purpose: int, target: Any) -> socket.socket | int:
        # libcurl calls this with the very address that it will connect to, so a name can't change after the check.
        is_allowed = may_be_private or is_public(target.addr[0])
        return socket.socket(target.family, target.socktype, target.protocol) if is_allowed else pycurl.SOCKET_BAD

    with pycurl.Curl() as curl:
        curl.setopt(pycurl.URL, url.encode())
        curl.setopt(pycurl.OPENSOCKETFUNCTION, open_socket)
        curl.setopt(pycurl.PROXY, "")  # the check above would see only the proxy's address
        curl.setopt(pycurl.CAINFO_BLOB, trusted_authorities(settings.ca_file))
        curl.setopt(pycurl.USERAGENT, settings.user_agent)
        curl.setopt(pycurl.MAXFILESIZE, MOST_BYTES)
        curl.setopt(pycurl.TIMEOUT, _SECONDS)
        curl.setopt(pycurl.NOSIGNAL, 1)
        body = curl.perform_rb()
        content_type = curl.getinfo(pycurl.CONTENT_TYPE) or ""
        return curl.getinfo(pycurl.RESPONSE_CODE), content_type, curl.getinfo(pycurl.REDIRECT_URL), body
