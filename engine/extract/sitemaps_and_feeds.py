"""Sitemaps and feeds, of which only the links count."""

import re
import zlib
from collections.abc import Iterator
from io import BytesIO

from lxml import etree

from engine.document import Document, Link, LinkFlag, Resource
from engine.extract.dates import parse_date
from engine.extract.files.zip_package import local_name
from engine.extract.interface import Unreadable
from engine.extract.links import MAX_ANCHOR_LENGTH, MAX_LINKS
from engine.extract.strings import decode, squeeze
from engine.urls import resolve

# The sitemap protocol's own limit.
MAX_UNPACKED_BYTES = 50 * 2**20
CUT_OFF = "It breaks off before its end."

_ENTRIES = ("{*}url", "{*}sitemap", "{*}item", "{*}entry")
_ROOTS = ("urlset", "sitemapindex", "rss", "feed", "RDF")
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w+;)", re.DOTALL)
_OPENING = re.compile(rf"<((?:\w+:)?(?:{'|'.join(_ROOTS)}))(?:\s[^<>]*)?(?<!/)>")
_URL_LINE = re.compile(r"^[ \t]*(https?://\S+)[ \t\r]*$", re.MULTILINE | re.IGNORECASE)


def read(resource: Resource) -> Document:
    encoding, text = decode(Resource(resource.url, _unpack(resource.body), resource.headers))
    text = text.lstrip()
    if text.startswith("<"):
        entries = _xml_entries(text)
    else:
        entries = (Link(line[1], flags=LinkFlag.LISTED.value) for line in _URL_LINE.finditer(text))
    links: dict[str, Link] = {}
    for entry in entries:
        if entry.url and (url := resolve(resource.url, entry.url)) and url != resource.url:
            links.setdefault(url, entry._replace(url=url))
            if len(links) > MAX_LINKS:
                break
    return Document(encoding=encoding, links=list(links.values()), problem=CUT_OFF if _breaks_off(text) else None)


def _breaks_off(text: str) -> bool:
    """Whether the root element is never closed, as when the file is fetched while it is being written."""
    root = _OPENING.search(text, 0, 8192)
    return root is not None and text.rfind(f"</{root[1]}") < 0


def _unpack(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    unpacked = zlib.decompressobj(wbits=31).decompress(body, MAX_UNPACKED_BYTES + 1)
    if len(unpacked) > MAX_UNPACKED_BYTES:
        raise Unreadable(f"It unpacks to more than {MAX_UNPACKED_BYTES >> 20} MB, the limit for a sitemap.")
    return unpacked


def _xml_entries(text: str) -> Iterator[Link]:
    # Hand-made sitemaps leave the & of a query unescaped, and a recovering parser would drop it.
    source = BytesIO(_BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text).encode())
    for _, element in etree.iterparse(source, tag=_ENTRIES, encoding="utf-8", recover=True, resolve_entities=False):
        if local_name(element.getroottree().getroot()) not in _ROOTS:
            return
        if local_name(element) in ("url", "sitemap"):
            flag = LinkFlag.SITEMAP if local_name(element) == "sitemap" else LinkFlag.LISTED
            yield Link(_field(element, "loc"), "", flag.value, parse_date(_field(element, "lastmod")))
        else:
            yield _feed_entry(element)
        element.clear()


def _feed_entry(element: etree._Element) -> Link:
    pages = (link.get("href") for link in element.iterfind("{*}link") if link.get("rel", "alternate") == "alternate")
    permalink = _field(element, "guid") if element.find("{*}guid[@isPermaLink='false']") is None else ""
    href = next(filter(None, pages), "") or _field(element, "link") or (permalink if "://" in permalink else "")
    if href and element.base and "://" in element.base:
        href = resolve(element.base, href) or ""
    date = _field(element, "updated") or _field(element, "pubDate") or _field(element, "published")
    title = squeeze(_field(element, "title"))[:MAX_ANCHOR_LENGTH]
    return Link(href, title, LinkFlag.LISTED.value, parse_date(date or element.findtext("{*}date")))


def _field(element: etree._Element, name: str) -> str:
    """The text of a child element in the entry's own namespace. So `image:loc` and `media:title` don't match."""
    return (element.findtext(element.tag.removesuffix(local_name(element)) + name) or "").strip()
