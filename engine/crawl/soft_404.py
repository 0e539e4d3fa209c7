"""Tells a missing page that answers 200 from a real one, by comparing it with the answer for a URL that can't exist.

Words alone decide nothing here, so a forum thread titled "File not found" is kept.
"""

import re
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit, urlunsplit

from engine.document import Document
from engine.options import start_folder
from engine.urls import origin_of, url_key

NO_SUCH_NAME = "orbweave-no-such-page"
NO_SUCH_NUMBER = "987654321"

_MENTIONS_MISSING = re.compile(
    r"404(?<!\w404)\b|n.t[\W_](be[\W_])?(found|find|exist)|no[\W_]longer|不存在|[未没沒]有?找到|找不到"
    r"|見つかり|찾을 수 없|nicht[\W_]gefunden|introuvable|non[\W_]tro|n(o|ão)[\W_]encontr|не[\W_]найден"
)  # for lower case, which is searched much faster
_NUMBERED = re.compile(r"\w*\d\w*")
_INDEX_FILE = re.compile(r"(?<=/)(index|default)\.\w+$", re.IGNORECASE)
_SHORTEST_NOTICE = 15  # bytes, besides the URL that it quotes
_LONGEST_NOTICE = 600  # characters


def probe_in_folder(start_url: str) -> str:
    """A URL that can't exist, in the folder of a start page."""
    return f"{origin_of(start_url)}{start_folder(start_url)}{NO_SUCH_NAME}"


def probe_beside(url: str, document: Document) -> str | None:
    """A URL that can't exist, but that the same part of the site handles: /product?id=7 gives /product?id=987654321.

    A server may ignore the part that is changed, and answer with the real page. So there is no such probe for a
    page that is longer than a notice, or whose URL was made from its title.
    """
    if len(document.text) > _LONGEST_NOTICE or _MENTIONS_MISSING.search(unquote(url).lower().replace("404", "")):
        return None
    parts = urlsplit(url)
    if parts.fragment:
        return urlunsplit(parts._replace(fragment=_renamed(parts.fragment.partition("?")[0])))
    pairs = parse_qsl(parts.query)
    if ("page", "404") in pairs:
        return None  # the page only quotes its own number
    changed = [(name, value if name == "page" else _renumbered(value)) for name, value in pairs]
    path = _renamed(parts.path) if changed == pairs else _renumbered(parts.path)
    return urlunsplit(parts._replace(path=path, query=urlencode(changed)))


def mentions_missing(document: Document) -> bool:
    """Whether a page begins with words like "not found". That is only a reason to compare it more closely."""
    return _MENTIONS_MISSING.search(f"{document.title}\n{document.text[:300]}".lower()) is not None


def is_front_page(url: str, start_url: str) -> bool:
    """Whether a URL is the index of the start folder or of one above it, which many servers show for any URL."""
    return start_url.startswith(folder := _INDEX_FILE.sub("", url)) and folder.endswith("/")


def looks_the_same(url: str, document: Document, probe_url: str, probe: Document) -> bool:
    """Whether a page says just what the answer for `probe_url` says, apart from the URL that each may quote."""
    if probe.canonical and url_key(probe.canonical) == url_key(url):
        return False  # the site shows this very page in place of missing ones
    if document.text.count("\n") != probe.text.count("\n"):
        return False  # which spares most pages the slow comparison below
    own, other = _without_url(url, document), _without_url(probe_url, probe)
    if mentions_missing(probe):
        # Such a page may also show a time or a reference number.
        return _wording(document) == _wording(probe) or _NUMBERED.sub("", own) == _NUMBERED.sub("", other)
    same_text = _wording(document) == _wording(probe) or (own == other and len(own.encode()) >= _SHORTEST_NOTICE)
    return bool(document.text) and same_text and _links(url, document) == _links(probe_url, probe)


def _renumbered(text: str) -> str:
    return re.sub(r"(%\w\w)|\d+", lambda match: match[1] or NO_SUCH_NUMBER, text)


def _renamed(path: str) -> str:
    """The path with other numbers and another last name. Its file extension or final slash stays."""
    folder, slash, name = _renumbered(unquote(path).rstrip("/")).rpartition("/")
    stem, dot, extension = name.partition(".")
    stem = stem if stem == NO_SUCH_NUMBER else NO_SUCH_NAME
    return quote(f"{folder}{slash or '/'}{stem}{dot}{extension}", safe="/!") + "/" * (path.endswith("/") and bool(name))


def _wording(document: Document) -> str:
    return f"{document.title}\n{document.text}"


def _without_url(url: str, document: Document) -> str:
    """A page's title and text without its own URL, path or last name, in any of their spellings."""
    parts = urlsplit(url)
    forms = {
        url,
        url.removeprefix(origin_of(url)),
        parts.path,
        parts.path[1:],
        parts.path.strip("/").rpartition("/")[2],
    }
    longest_first = sorted(filter(None, forms | set(map(unquote, forms))), key=len, reverse=True)
    return re.sub(rf"(?<![A-Za-z\d])({'|'.join(map(re.escape, longest_first))})(?![A-Za-z\d])", "", _wording(document))


def _links(url: str, document: Document) -> set[str]:
    """A page's links to other pages, without their queries, which may hold the page's own URL."""
    return {link.url.partition("?")[0] for link in document.links if not link.url.startswith(url)}
