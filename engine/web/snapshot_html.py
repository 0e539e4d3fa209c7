"""A stored page as inert, readable HTML, with the query's words marked."""

import re
from bisect import bisect_left, bisect_right
from html import unescape
from itertools import accumulate
from urllib.parse import quote

import nh3
from markupsafe import Markup, escape
from selectolax.lexbor import LexborHTMLParser

from engine.document import Resource
from engine.extract.html.exclusions import apply_selectors
from engine.extract.html.parsing import is_modest
from engine.extract.html.tree import BREAK, Tree
from engine.extract.strings import decode
from engine.options import SiteOptions
from engine.search.highlighting import Marker
from engine.search.page_markdown import is_item_text
from engine.search.results import Span
from engine.search.snippets import query_marker
from engine.store.crawl.snapshots import Snapshot
from engine.text.folding import fold
from engine.urls import resolve
from engine.web.template_filters import marked

ID_PREFIX = "page-"  # keeps the page's ids apart from ours

_TAGS = nh3.ALLOWED_TAGS - {"nav", "img", "map", "area", "mark", "center"} | {"section", "tfoot"}
_ATTRIBUTES = {
    "*": {"id", "lang", "dir"},
    "a": {"href"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan", "scope"},
}
_NOT_CONTENT = {"script", "style", "title", "template", "svg", "iframe", "select", "button", "textarea", "nav"}
_NEARBY = 100  # characters, within which several words of the query are one match
_PERMALINK_SIGNS = ("¶", "#", "§")
# The cleaner writes every attribute in double quotes, and escapes each < of the text.
_TAG = re.compile(r'(<[^">]*(?:"[^"]*"[^">]*)*>)')


def readable_copy(snapshot: Snapshot, url: str, options: SiteOptions, query: str) -> Markup:
    document = snapshot.document
    if document.filetype == "html" and not document.problem and is_modest(snapshot.body):
        html = _cleaned(_selected_markup(snapshot, url, options), url)
    else:
        headings = set(document.headings)
        blocks = (("h2" if line in headings else "p", escape(line)) for line in document.text.splitlines())
        html = "".join(f"<{tag}>{line}</{tag}>" for tag, line in blocks)
    return Markup(_with_marks(html, query, document.second_language or document.language))


def _selected_markup(snapshot: Snapshot, url: str, options: SiteOptions) -> str:
    """The page's HTML without what the site's options `keep` and `drop` leave out."""
    resource = Resource(url, snapshot.body, snapshot.headers, keep=options.keep, drop=options.drop)
    markup = decode(resource)[1]
    if not (options.keep or options.drop) or is_item_text(url, snapshot):
        return markup
    tree = Tree(markup, resource.headers.get("content-type", ""))
    apply_selectors(tree, resource)
    return (tree.root.html or "").replace(BREAK, "")


def _cleaned(html: str, url: str) -> str:
    tree = LexborHTMLParser(html)
    base = tree.css_first("base[href]")
    base_url = (base and resolve(url, base.attrs["href"] or "")) or url
    for image in tree.css("img[alt]"):
        if alt := (image.attrs["alt"] or "").strip():
            image.insert_before(f"[{alt}]")
    for menu in reversed(tree.css("body [role=navigation], body [role=search]")):
        menu.decompose()
    for link in reversed(tree.css('a[href^="#"]')):
        if link.text(strip=True) in _PERMALINK_SIGNS:
            link.decompose()
    # The cleaner would show what these hold as source code.
    for fallback in reversed(tree.css("noscript")):
        fallback.unwrap(delete_empty=True)
    tree.strip_tags(["noframes", "noembed"])

    def destination(href: str) -> str | None:
        address, mark, fragment = href.partition("#")
        if not address:
            return f"#{ID_PREFIX}{fragment}"
        return (target := resolve(base_url, address)) and target + mark + quote(fragment, safe="/!%:=~")

    return nh3.clean(
        tree.html or "",
        tags=_TAGS,
        clean_content_tags=_NOT_CONTENT,
        attributes=_ATTRIBUTES,
        set_tag_attribute_values={"table": {"tabindex": "0"}},  # so that the keyboard can scroll a wide one
        url_schemes={"http", "https", "mailto"},
        url_relative=destination,
        id_prefix=ID_PREFIX,
    )


def _with_marks(html: str, query: str, language: str | None) -> str:
    parts = _TAG.split(html)
    texts = [unescape(text) for text in parts[::2]]
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    text, words = "\n".join(texts), query_marker(query, language)
    if not (matches := words.spans(text)):
        return html
    spans: dict[int, list[Span]] = {}
    for start, end in matches:
        index = bisect_right(starts, start) - 1
        spans.setdefault(index, []).append((start - starts[index], end - starts[index]))
    for index, found in spans.items():
        parts[2 * index] = str(marked(texts[index], found))
    first = _first_full_match(text, matches, words)
    index = bisect_right(starts, first) - 1
    earlier = [span for span in spans[index] if span[0] <= first - starts[index]]
    # Neighbouring words share one <mark>, so the marks up to this match are counted as they are written.
    *before, rest = parts[2 * index].split("<mark>", marked(texts[index], earlier).count("<mark>"))
    parts[2 * index] = "<mark>".join(before) + '<mark id="match">' + rest
    return "".join(parts)


def _first_full_match(text: str, matches: list[Span], words: Marker) -> int:
    """Where the query first stands as a phrase, or else where most of its words first stand close together."""
    starts = [start for start, _ in matches]

    def fullness(at: int) -> tuple[bool, int]:
        nearby = matches[at : bisect_left(starts, starts[at] + _NEARBY)]
        held = fold(" ".join(text[start:end] for start, end in nearby))
        following = " ".join(fold(text[starts[at] : starts[at] + 2 * len(words.phrase)]).split())
        return following.startswith(words.phrase), sum(needle in held for needle in words.needles)

    return starts[max(range(len(matches)), key=fullness)]
