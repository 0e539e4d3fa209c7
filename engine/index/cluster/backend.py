"""The cluster's indexes. An alias names the one in use, and a rebuild ends by moving the alias."""

import logging
import re
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from typing import Any

from engine.config import Settings
from engine.errors import BadInput, BrokenIndex, Unavailable
from engine.index.cluster.access_updates import restrict
from engine.index.cluster.connection import BUSY, ClusterRefused, Connection
from engine.index.cluster.index_creation import create_index
from engine.index.cluster.overlapping_writer import OverlappingWriter
from engine.index.cluster.reader import ClusterReader
from engine.index.cluster.search_template import template
from engine.index.cluster.writer import ClusterWriter
from engine.index.fields.registry import LAYOUT
from engine.index.ranking_profile import load_profile

TRUST_SECONDS = 5  # for this long, searches don't ask again whether the index is there

_MOST_MERGED = 100_000  # pages; merging a larger index takes long, and much room on the disk
_NO_TEMPLATE = (
    "The search template was not stored, since that needs the cluster privilege `manage`. "
    "Orbweave's own searches and ordinary requests work without it."
)


class ClusterBackend:
    def __init__(self, settings: Settings, *, with_template: bool = True) -> None:
        self._settings, self._alias = settings, settings.index
        self._connection = Connection(settings)
        self._trusted_until = 0.0
        self._building: OverlappingWriter | None = None
        # A reader keeps the index's statistics, which would otherwise cost each search a request.
        self._reader_of = lru_cache(maxsize=1)(lambda _generation: ClusterReader(self._connection, self._alias))
        self._with_template, self._template_stored = with_template, False

    def identity(self) -> str | None:
        return next((name for name, layout in self._live().items() if layout == LAYOUT), None)

    def commits(self) -> dict[str, int]:
        """Always empty: a cluster has no folder that could be replaced by an old copy."""
        return {}

    @contextmanager
    def writer(self, pages: int = 0) -> Iterator[ClusterWriter]:
        if not self.identity():
            self._create_first_index()
        if not self._template_stored:
            self._store_template()
        yield (writer := ClusterWriter(self._connection, self._alias))
        writer.commit()

    @contextmanager
    def rebuild(self, pages: int = 0) -> Iterator[OverlappingWriter]:
        self._sweep()
        name = f"{self._alias}-{uuid.uuid4().hex[:16]}"
        building = f"{name}-building"
        try:
            create_index(self._connection, self._settings, name, building)
            with closing(OverlappingWriter(ClusterWriter(self._connection, building))) as self._building:
                yield self._building
                self._building.commit()
            if pages <= _MOST_MERGED:
                self._merge(name)
            self._store_template()
            actions = [
                *({"remove": {"index": old, "alias": self._alias}} for old in self._live()),
                {"remove": {"index": name, "alias": building}},
                {"add": {"index": name, "alias": self._alias}},
            ]
            self._connection.write("POST", "/_aliases", {"actions": actions})
        finally:
            self._building = None
            with suppress(Unavailable):  # the next rebuild tries again
                self._sweep()

    def restrict(self, page_ids: Sequence[int], groups: Mapping[int, Sequence[str]]) -> None:
        own, live = self._own_indexes(), self._live()
        for name in sorted(own, key=lambda name: name not in live):  # first the one that is being searched
            if name not in live and (building := self._building):
                building.wait()  # or pages under way would arrive afterwards, with their old groups
            restrict(self._connection, name, page_ids, groups)

    def reader(self, generation: str | None = None) -> ClusterReader | None:
        if time.monotonic() > self._trusted_until:
            if not (live := self._live()):
                return None
            if LAYOUT not in live.values():
                raise BrokenIndex("outdated", "another release of Orbweave built it")
            self._trusted_until = time.monotonic() + TRUST_SECONDS
        if generation is None:
            return ClusterReader(self._connection, self._alias)
        return self._reader_of(generation)

    def verify(self) -> None:
        """Nothing to do: the cluster checks its own files, and reports a damaged shard as missing."""

    def count(self) -> int:
        if not self.identity():
            return 0
        answer = self._connection.read("GET", f"/{self._alias}/_count")
        if missing := answer["_shards"]["total"] - answer["_shards"]["successful"]:
            raise Unavailable(
                f"The {self.describe()} lacks {missing} of its shards. Start the nodes that hold them, "
                "or run `orbweave reindex`."
            )
        return answer["count"]

    def stale(self) -> int:
        if not self.identity():
            return 0
        try:
            return self._connection.read("GET", f"/{self._alias}/_stats/docs")["_all"]["primaries"]["docs"]["deleted"]
        except ClusterRefused as error:
            if error.status in BUSY:
                raise
            return 0  # a serverless cluster offers no statistics

    def describe(self) -> str:
        return f"index {self._alias} at {self._connection.location}"

    def close(self) -> None:
        self._connection.close()

    def _merge(self, name: str) -> None:
        """Merge a new index into one segment. A query looks up many terms, and each in every segment.

        A cluster may refuse this, or take longer than a read waits. The index is searched all the same.
        """
        with suppress(Unavailable):
            self._connection.read("POST", f"/{name}/_forcemerge?max_num_segments=1")
            self._connection.read("POST", f"/{name}/_refresh")

    def _create_first_index(self) -> None:
        """Two jobs may do this at once. Both ask for one name, so the cluster makes only one index."""
        try:
            create_index(self._connection, self._settings, f"{self._alias}-{'0' * 16}", self._alias)
        except Unavailable:
            if not self.identity():
                raise

    def _live(self) -> dict[str, int]:
        """The indexes behind the alias, with their layouts."""
        indexes = self._indexes(self._alias)
        if None in indexes.values():
            raise BadInput(
                f"The cluster has an index or alias {self._alias!r} that Orbweave didn't create. "
                "It was left untouched. Choose another name with ORBWEAVE_INDEX."
            )
        return indexes

    def _indexes(self, pattern: str) -> dict[str, Any]:
        """The indexes that match a pattern, each with its layout, or None if it wasn't made for this alias."""
        try:
            # `provided_name` keeps the indexes that have no `_meta` in the answer.
            kept = "*.mappings._meta,*.settings.index.provided_name"
            answer = self._connection.read("GET", f"/{pattern}?filter_path={kept}")
        except ClusterRefused as error:
            if error.status == 404:
                return {}
            raise
        marks = {name: index.get("mappings", {}).get("_meta", {}).get("orbweave", {}) for name, index in answer.items()}
        return {name: mark["layout"] if mark.get("alias") == self._alias else None for name, mark in marks.items()}

    def _sweep(self) -> None:
        """Delete the indexes that were replaced, or whose rebuild was cut short."""
        # Listed before the alias is read, so that an index that is swapped in meanwhile is kept.
        own, live = self._own_indexes(), self._live()
        for name in own:
            if name not in live:
                self._connection.write("DELETE", f"/{name}?ignore_unavailable=true")

    def _own_indexes(self) -> list[str]:
        """The indexes that a rebuild created.

        A user's clone or restored copy has the same `_meta`, but another name.
        """
        indexes, own_name = self._indexes(f"{self._alias}-*"), re.compile(re.escape(self._alias) + "-[0-9a-f]{16}")
        return [name for name, layout in indexes.items() if layout and own_name.fullmatch(name)]

    def _store_template(self) -> None:
        if self._with_template:
            script = {"lang": "mustache", "source": template(load_profile(self._settings))}
            try:
                self._connection.write("PUT", f"/_scripts/{self._alias}", {"script": script})
            except ClusterRefused as error:
                if error.status != 403:
                    raise
                if not self._template_stored:
                    logging.getLogger("orbweave").warning(_NO_TEMPLATE)
        self._template_stored = True
