"""The fields that pages are filtered and counted by."""

import re
from urllib.parse import unquote

from engine.field_specs import FieldSpec, FieldType
from engine.index.document import IndexDocument
from engine.index.fields.kinds import KeywordField, NumberField
from engine.urls import url_key, without_scheme

_FOLDERS = 6
_PORT = re.compile(r":\d+$")


def url_id(url: str) -> str:
    """The id by which a pin refers to a page. It comes from the URL, and is the same for http and https."""
    return str(url_key(url))


def places_of(url: str) -> list[str]:
    """The values of `site:` that match a URL: its host, its parent domains, and its folders."""
    host, _, path = without_scheme(url).partition("/")
    labels = _PORT.sub("", host).split(".")
    folders = unquote(path.partition("?")[0]).lower().split("/")[:_FOLDERS]
    return [
        *(".".join(labels[start:]) for start in range(len(labels))),
        *("/".join([host, *folders[:end]])[:500] for end in range(len(folders) + 1)),
    ]


def _places_of_duplicates(page: IndexDocument) -> list[str]:
    places = {place for url in page.duplicate_urls for place in places_of(url)}
    return sorted(places.difference(places_of(page.url))) if places else []


def _languages(page: IndexDocument) -> list[str]:
    """The page's language tag with and without its script, as in zh-hans and zh."""
    language = (page.language or "").lower()
    return sorted({language, language.partition("-")[0]} - {""})


def _categories(page: IndexDocument) -> str | list[str] | None:
    """The category of the page's site, and those of the page itself, if it has a field of that name."""
    own = [value for spec, values in page.field_values.items() if _is_category(spec) for value in values]
    return list(dict.fromkeys(filter(None, [page.category, *own]))) if own else page.category


def _is_category(spec: FieldSpec) -> bool:
    return spec.name == "category" and spec.type is FieldType.KEYWORD


def _flags(page: IndexDocument) -> list[str]:
    flags = {"embedded": page.embedded, "copy": page.original_id is not None}
    return [flag for flag, holds in flags.items() if holds]


FIELDS = (
    NumberField("id", lambda page: page.id, identifier=True),
    NumberField("site_id", lambda page: page.site_id, identifier=True),
    # A page and its copies have the same value, and show as one result.
    NumberField("result", lambda page: page.original_id or page.id, identifier=True),
    NumberField("date", lambda page: None if page.modified is None else int(page.modified)),
    KeywordField("site", lambda page: page.site, facet=True),
    KeywordField("category", _categories, facet=True),
    KeywordField("language", lambda page: page.language, facet=True),
    KeywordField("filetype", lambda page: page.filetype, facet=True),
    KeywordField("kind", lambda page: page.kind),
    KeywordField("groups", lambda page: list(page.groups)),
    KeywordField("url_id", lambda page: url_id(page.url)),
    KeywordField("places", lambda page: [page.site.lower(), *places_of(page.url)]),
    KeywordField("duplicate_places", _places_of_duplicates),
    KeywordField("languages", _languages),
    KeywordField("flags", _flags),
)
