"""Reads a response's headers: those to store, a redirect's target, and the file's full size."""

import re
import string
from urllib.parse import quote

from scrapy.http import Response

from engine.urls import resolve

REDIRECTS = (301, 302, 303, 307, 308)

# What is kept with a snapshot. Cookies and the like never reach the store.
_KEPT = (
    "content-type",
    "content-language",
    "content-disposition",
    "etag",
    "last-modified",
    "link",
    "refresh",
    "x-robots-tag",
)
_KEPT_NAMES = {name.title().encode(): name for name in _KEPT}
_CONTROLS = re.compile(rb"[\x00-\x1f\x7f]")


def kept_headers(response: Response) -> dict[str, str]:
    return {
        _KEPT_NAMES[name]: "\n".join(_CONTROLS.sub(b" ", value).decode("utf-8", "replace") for value in values)
        for name, values in dict.items(response.headers)
        if name in _KEPT_NAMES
    }


def location(response: Response, *, verbatim: bool = False) -> str | None:
    """Where a redirect leads, or None where that is no http(s) URL."""
    header = response.headers.get("Location")
    return resolve(response.url, quote(header, safe=string.punctuation), verbatim=verbatim) if header else None


def full_size(response: Response) -> int | None:
    """The size of a file of which only a part was read."""
    if "partial" not in response.flags:
        return None
    length = response.headers.get("Content-Length") or b""
    return int(length) if length.isdigit() and len(length) < 19 else None
