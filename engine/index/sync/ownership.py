"""Tracks which index belongs to the store, so that a sync never overwrites an index that another store filled."""

import socket
from typing import Any

from engine.errors import BadInput, BrokenIndex
from engine.index import integrity
from engine.index.backend import Backend
from engine.store.database import Store
from engine.store.indexing import index_record

_REMEMBERED = 50  # identities of this store's earlier indexes


class Ownership:
    def __init__(self, store: Store, backend: Backend) -> None:
        self._store, self._backend = store, backend
        self._embedded = store.settings.elasticsearch_url is None
        self._place = f"{socket.gethostname()}:{store.settings.home}"

    def remembered(self) -> dict[str, Any]:
        with self._store.read() as db:
            return index_record.get(db)

    def is_live(self) -> bool:
        """Whether the live index is the one that this store last built, and no old copy of it."""
        identity = self._backend.identity()
        if identity is None or identity != self.remembered().get("identity"):
            return False
        try:
            integrity.check_latest(self._store, self._backend)
        except BrokenIndex:
            return False
        return True

    def is_current(self) -> bool:
        """Like `is_live`, but raises BadInput for an index that is not this store's to replace."""
        if self.is_live():
            return True
        identity, known = self._backend.identity(), self.remembered()
        if not (self._embedded and known):
            self._refuse_foreign(identity, known)
        elif self._store.shared and known.get("place", self._place) != self._place:
            raise BadInput(
                f"The database's index was built from {known['place']}, and an embedded index can't be shared: each "
                "machine would get only some of the pages. Set ORBWEAVE_ELASTICSEARCH_URL on every machine. "
                "If this is now the only one, run `orbweave reindex` here."
            )
        return False

    def _refuse_foreign(self, identity: str | None, known: dict[str, Any]) -> None:
        where = self._backend.describe()
        ours = identity in known.get("earlier", ()) if identity else where == known.get("where")
        if ours or where == known.get("swapping"):
            return
        if (count := self._backend.count()) or (not self._embedded and self._holds_other_layout()):
            pages = f"{count:,} pages" if count else "pages"
            raise BadInput(
                f"The {where} holds {pages} that did not come from the store at {self._store.location}, and was "
                "left as it is. Use the ORBWEAVE_HOME or ORBWEAVE_DATABASE_URL that filled it, or choose another "
                "ORBWEAVE_INDEX. To replace its pages with this store's, run `orbweave reindex`."
            )

    def _holds_other_layout(self) -> bool:
        try:
            self._backend.reader()
        except BrokenIndex as problem:
            return problem.condition == "outdated"
        return False

    def refuse_other_location(self) -> None:
        """Raise BadInput if the settings name another index than the one that the store has filled."""
        here = self._backend.describe()
        with self._store.read() as db:
            known, was_embedded = index_record.get(db).get("where", here), index_record.is_embedded(db)
        # An embedded index moves with its home folder.
        if known != here and not (self._embedded and was_embedded):
            raise BadInput(
                f"The store's pages are in the {known}, and these settings name the {here}. Check "
                "ORBWEAVE_ELASTICSEARCH_URL and ORBWEAVE_INDEX. If they are right, run `orbweave reindex`."
            )

    def announce_swap(self) -> None:
        """Note that a new index is about to go live. If this process dies then, the next sync knows that it is ours."""
        self._remember(identity=None, swapping=self._backend.describe(), place=self._place)

    def adopt(self) -> None:
        """Record the live index as this store's."""
        identity = self._backend.identity()
        earlier = [*self.remembered().get("earlier", ()), identity][-_REMEMBERED:]
        where, commits = self._backend.describe(), self._backend.commits()
        self._remember(identity=identity, earlier=earlier, swapping=None, where=where, commits=commits)

    def note_commit(self) -> None:
        """Record how far the live index has got, so that an older copy of it is never taken for it."""
        if (commits := self._backend.commits()) != self.remembered().get("commits", {}):
            self._remember(commits=commits)

    def _remember(self, **values: Any) -> None:
        with self._store.write() as db:
            index_record.update(db, **values)
