"""Gets the stored pages of a search's hits.

A cluster sends a hit's whole text, and for a long page that costs far more than the search. So an index with long
pages is asked twice: for the hits alone, and then for those of their pages that are not in the cache.
"""

from collections.abc import Callable
from typing import Any

from engine.index.backend import Scored
from engine.index.cluster.compiler import Json
from engine.index.cluster.mapping import STORED, decode
from engine.index.page_cache import PageCache, StoredPage

# A hit's `_id` is stored with its text, so even to give that the cluster would unpack the page.
ONLY_IDS: Json = {"stored_fields": "_none_", "docvalue_fields": ["id"]}

_WITH_PAGES: Json = {"_source": STORED}
_WITH_VERSIONS: Json = {"seq_no_primary_term": True}

_Version = tuple[str, str, int, int]  # an index, a page's id, and its document's primary term and sequence number


class PageLoader:
    """Runs a search, and gives the cluster's answer and the hits with their pages."""

    def __init__(self, search: Callable[[Json], Any]) -> None:
        self._search, self._cache = search, PageCache()

    def in_one_request(self, request: Json) -> tuple[Any, list[Scored]]:
        answer = self._search(request | _WITH_PAGES)
        return answer, [_scored(hit, decode(hit["_source"])) for hit in answer["hits"]["hits"]]

    def through_cache(self, request: Json) -> tuple[Any, list[Scored]]:
        answer = self._search(request | ONLY_IDS | _WITH_VERSIONS)
        hits = {_version(hit, hit["fields"]["id"][0]): hit for hit in answer["hits"]["hits"]}
        pages = {version: page for version in hits if (page := self._cache.get(version))}
        if missing := [version[1] for version in hits if version not in pages]:
            pages |= self._fetch(missing)
        if not hits.keys() <= pages.keys():
            # A page has changed since the search. Its new text may be one that the searcher must not see.
            return self.in_one_request(request)
        return answer, [_scored(hit, pages[version]) for version, hit in hits.items()]

    def _fetch(self, page_ids: list[str]) -> dict[_Version, StoredPage]:
        request = {"query": {"ids": {"values": page_ids}}, "size": len(page_ids)}
        answer = self._search(request | _WITH_PAGES | _WITH_VERSIONS)
        sources = {_version(hit, hit["_id"]): hit["_source"] for hit in answer["hits"]["hits"]}
        return {version: self._cache.put(version, decode(source)) for version, source in sources.items()}


def _version(hit: Any, page_id: object) -> _Version:
    return hit["_index"], str(page_id), hit["_primary_term"], hit["_seq_no"]


def _scored(hit: Any, page: StoredPage) -> Scored:
    order_value = hit.get("sort", [None])[0]  # a page that lacks the number has "Infinity" or "-Infinity"
    return Scored(*page, hit["_score"], None if isinstance(order_value, str) else order_value)
