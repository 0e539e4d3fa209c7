"""What a page says about itself in its head and in JSON-LD."""

import re
from collections import defaultdict
from collections.abc import Iterator
from html import unescape

from engine.document import Document, LinkFlag
from engine.extract.dates import parse_date
from engine.extract.directives import AGENT
from engine.extract.html.json_ld import LinkedData
from engine.extract.html.tree import Tree, attribute, inside
from engine.extract.links import Links

_LONGEST_REDIRECT_DELAY = 5
_MOST_TRANSLATIONS = 200
_LANGUAGE_TAG = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,4}){0,2}")  # which x-default is not
_REFRESH = re.compile(r"\s*(\d{0,9})[\d.]*(?:[\s;,]+|(?=url))(?:url\s*=\s*)?(.+)", re.IGNORECASE | re.DOTALL)
_MODIFIED = ("article:modified_time", "og:updated_time", "datemodified", "dcterms.modified", "dc.date.modified")
PUBLISHED_TAGS = (
    *("article:published_time", "datepublished", "citation_publication_date", "citation_date", "citation_online_date"),
    *("dcterms.issued", "dc.date.issued", "dcterms.date", "dc.date", "prism.publicationdate", "date", "pubdate"),
)
# These describe the publisher, and are the same on every page.
_NOT_THE_PAGE = re.compile("Organization|WebSite|BreadcrumbList|ImageObject|Person")


class Metadata:
    """The meta tags and JSON-LD of one page. Create it before anything is cut from the tree."""

    def __init__(self, tree: Tree, refresh_header: str | None) -> None:
        self._tree = tree
        self.meta: dict[str, list[str]] = defaultdict(list)  # the contents of its meta tags, by lower-case name
        self._refreshes = [(refresh_header, True)] if refresh_header else []
        for node in tree.every("meta"):
            attributes = {key: value.strip() for key, value in node.attributes.items() if value}
            content = attributes.get("content", "")
            for name in filter(None, map(attributes.get, ("name", "property", "itemprop", "http-equiv"))):
                self.meta[name.lower()].append(content)
            if attributes.get("http-equiv", "").lower() == "refresh":
                self._refreshes.append((content, not inside(node, "noscript")))
        self.linked_data = LinkedData.from_scripts(tree.every("script"))
        self._things = [one for one in self.linked_data.things if not _NOT_THE_PAGE.search(str(one.get("@type")))]

    @property
    def base(self) -> str | None:
        return next((attribute(node, "href") for node in self._tree.every("base") if "href" in node.attrs), None)

    @property
    def robots(self) -> list[str]:
        return self.meta["robots"] + self.meta[AGENT] + self.meta["x-robots-tag"]

    @property
    def other_title(self) -> str:
        return self._first("og:title") or self._from_json_ld("headline")

    def describe(self, document: Document) -> None:
        document.title = self._tree.title
        document.description = (
            self._first("description") or self._from_json_ld("description") or self._first("og:description")
        )
        document.keywords = self._first("keywords")
        root = self._tree.root
        document.language = attribute(root, "lang") or attribute(root, "xml:lang") or self._first("content-language")
        document.modified = next(filter(None, map(parse_date, filter(None, self._dates()))), None)

    def read_pointers(self, document: Document, links: Links, url: str) -> None:
        """Set the document's translations, canonical URL and meta refresh, and add the last two to its links."""
        for node in self._tree.every("link"):
            tag = attribute(node, "hreflang")
            is_wanted = _LANGUAGE_TAG.fullmatch(tag) and len(document.translations) < _MOST_TRANSLATIONS
            if is_wanted and (href := links.resolve(attribute(node, "href"))):
                document.translations.setdefault(tag, href)
        named = [node for node in self._tree.every("link") if "canonical" in attribute(node, "rel").lower().split()]
        canonicals = set(filter(None, (links.resolve(attribute(node, "href")) for node in named)))
        if len(canonicals) == 1:
            document.canonical = canonicals.pop()
            links.add(document.canonical, flags=LinkFlag.CANONICAL.value)
        for content, for_everyone in self._refreshes:
            if not (match := _REFRESH.match(content)) or not (target := links.resolve(match[2].strip("'\" "))):
                continue
            replaces = for_everyone and int(match[1] or 0) <= _LONGEST_REDIRECT_DELAY and target != url
            if replaces and not document.refresh:
                document.refresh = target
            links.add(target, flags=LinkFlag.REDIRECT.value if target == document.refresh else 0)

    def _dates(self) -> Iterator[str]:
        yield self._from_json_ld("dateModified")
        yield from map(self._first, (*_MODIFIED, "last-modified"))
        yield self._from_json_ld("datePublished")
        yield from map(self._first, PUBLISHED_TAGS)
        for wanted in ("dateModified", "datePublished"):
            for node in self._tree.every("time"):
                if attribute(node, "itemprop") == wanted:
                    yield attribute(node, "datetime")

    def _first(self, name: str) -> str:
        return next(filter(None, self.meta.get(name, ())), "")

    def _from_json_ld(self, key: str) -> str:
        return next((unescape(thing[key]) for thing in self._things if isinstance(thing.get(key), str)), "")
