"""Who may see which pages. The store is asked for every search, so an index that is behind can't show a hidden page.

The index's own `groups` field is right for a site whose groups have never changed. For every other site, and for
pages that have just been hidden, the store decides. A search therefore carries only the exceptions, however many
sites there are and however long the index's queue is.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from engine.index.query import AnyOf, Is, Match, Query, Where
from engine.store.database import Connection, Store, chunks
from engine.store.indexing import site_access, withheld_pages
from engine.store.indexing.search_state import SearchState

Groups = tuple[str, ...] | None  # None is the operator, who sees every site

_MOST_IDS = 50_000  # in one condition: a cluster refuses more than 65,536
_AUDIENCES_KEPT = 256


@dataclass(frozen=True, eq=False)
class Visibility:
    """What one audience may see. It stays the same object until that changes, so it can be part of a cache's key."""

    _allowed: Where
    _with_hidden_anchors: tuple[Query, ...]
    _read_site_ids: Callable[[], frozenset[int]]

    @cached_property
    def site_ids(self) -> frozenset[int]:
        """The sites that may be seen. Some of their pages may still be hidden, which only `where` knows."""
        return self._read_site_ids()

    def where(self, query: str = "") -> Where:
        """The pages of the index that may be seen.

        A page that the index has with hidden anchor text is among them only if its own text holds the whole query.
        """
        if not (query.strip() and self._with_hidden_anchors):
            return self._allowed.without(*self._with_hidden_anchors)
        own_text = tuple(Match(field, "together", query) for field in ("title", "body"))
        return self._allowed.without(Where((AnyOf(self._with_hidden_anchors),), own_text))


class VisibilityCheck:
    """Works out what each audience may see.

    Threads can share it. While nothing changes and no page is withheld, a check reads nothing more.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._regrouped: tuple[str | None, dict[int, site_access.GroupChange]] = (None, {})
        self._groups_by_site = lru_cache(maxsize=1)(self._read_groups_by_site)
        self._known: tuple[object, dict[Groups, Visibility]] = (None, {})

    def for_groups(self, db: Connection, state: SearchState, groups: Groups) -> Visibility:
        """What these groups may see, given the state that was just read from the store.

        Call this before opening the index, or an old version of a hidden page could show.
        """
        version = state.access_version
        withheld = withheld_pages.ids_as_text(db) if state.has_withheld_pages else ("", "")
        known_for, known = self._known
        if known_for != (version, withheld) or len(known) > _AUDIENCES_KEPT:
            self._known = (version, withheld), (known := {})
        if groups not in known:
            whole, with_hidden_anchors = (_is_among("id", json.loads(f"[{ids}]")) for ids in withheld)
            allowed = _allowed_sites(self._regrouped_sites(db, version), groups).without(*whole)
            known[groups] = Visibility(allowed, with_hidden_anchors, lambda: self._site_ids(version, groups))
        return known[groups]

    def _regrouped_sites(self, db: Connection, version: str | None) -> dict[int, site_access.GroupChange]:
        read_at, regrouped = self._regrouped
        if read_at != version:
            self._regrouped = version, (regrouped := site_access.regrouped(db))
        return regrouped

    def _site_ids(self, version: str | None, groups: Groups) -> frozenset[int]:
        by_site = self._groups_by_site(version)
        return frozenset(site_id for site_id, site_groups in by_site.items() if may_see(groups, site_groups))

    def _read_groups_by_site(self, _version: str | None) -> dict[int, tuple[str, ...]]:
        with self._store.read() as db:
            return site_access.groups_of_every_site(db)


def may_see(groups: Groups, site_groups: tuple[str, ...]) -> bool:
    """Whether these groups may see a site. An erased site has no groups."""
    return bool(site_groups) if groups is None else not set(groups).isdisjoint(site_groups)


def _allowed_sites(regrouped: dict[int, site_access.GroupChange], groups: Groups) -> Where:
    opened = {site_id for site_id, change in regrouped.items() if may_see(groups, change.groups)}
    closed = _is_among("site_id", sorted(regrouped.keys() - opened))
    if groups is None:
        return Where(refused=closed)
    return Where((AnyOf((Is("groups", groups), *_is_among("site_id", sorted(opened)))),), closed)


def _is_among(field: str, ids: list[int]) -> tuple[Query, ...]:
    return tuple(Is(field, tuple(chunk)) for chunk in chunks(ids, _MOST_IDS))
