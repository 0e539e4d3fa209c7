"""Fields from Open Graph and the usual meta tags, and from the markup of DocSearch and Pagefind."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.fields.microdata import element_value
from engine.extract.html.metadata import PUBLISHED_TAGS
from engine.extract.html.tree import attribute

_TAGS = {
    "brand": ("product:brand", "og:brand"),
    "sku": ("product:retailer_item_id", "product:sku"),
    "price": ("product:sale_price:amount", "product:price:amount", "og:price:amount"),
    "currency": ("product:sale_price:currency", "product:price:currency", "og:price:currency"),
    "availability": ("product:availability", "og:availability"),
    "author": ("author", "article:author", "book:author", "citation_author", "dc.creator", "dcterms.creator"),
    "published": PUBLISHED_TAGS,
    "tags": ("article:tag", "book:tag", "video:tag", "news_keywords", "keywords"),
    "version": ("version", "docusaurus_version", "readthedocs-version-slug"),
    "image": ("og:image", "og:image:secure_url", "og:image:url", "twitter:image", "twitter:image:src"),
}
_DOCSEARCH = "docsearch:"
_PAGEFIND = ("data-pagefind-filter", "data-pagefind-meta", "data-pagefind-sort")
_PAGEFIND_OWN = ("title", "image_alt")  # they change how Pagefind shows a hit
# NAME takes the element's text, and NAME[ATTRIBUTE] an attribute. NAME:VALUE comes last, and takes all that is left.
_PAGEFIND_ENTRY = re.compile(r"\s*([^,:\[]+)(?:\[([^\]]*)\]|:(.*))?,?", re.DOTALL)


def usual_tags(meta: Mapping[str, list[str]]) -> Iterator[tuple[str, list[str]]]:
    """Names of fields with their values. Of several entries for a name, the best comes first."""
    return ((name, meta[tag]) for name, tags in _TAGS.items() for tag in tags if tag in meta)


def docsearch_tags(meta: Mapping[str, list[str]]) -> Iterator[tuple[str, list[str]]]:
    for tag, contents in meta.items():
        if tag.startswith(_DOCSEARCH):
            yield tag.removeprefix(_DOCSEARCH), [value for content in contents for value in content.split(",")]


def pagefind_attributes(root: Node) -> Iterator[tuple[str, list[str]]]:
    values = defaultdict(list)
    for node in root.css(f":is({', '.join(f'[{name}]' for name in _PAGEFIND)})"):
        for entries in (attribute(node, name) for name in _PAGEFIND):
            for name, named_attribute, inline in _PAGEFIND_ENTRY.findall(entries):
                values[name].append(inline or attribute(node, named_attribute or "content") or element_value(node))
    return ((name, found) for name, found in values.items() if name not in _PAGEFIND_OWN)
