"""Which index the store's marks refer to, and whether the store may replace the one that it finds."""

import socket
from typing import Any

from engine.errors import BadInput
from engine.index.backend import Backend
from engine.store import facts
from engine.store.database import Store

FACT = "index"
_REMEMBERED = 50  # identities of this store's earlier indexes


class Ownership:
    def __init__(self, store: Store, backend: Backend) -> None:
        self._store, self._backend = store, backend
        self._embedded = store.settings.elasticsearch_url is None
        self._place = f"{socket.gethostname()}:{store.settings.home}"

    def remembered(self) -> dict[str, Any]:
        with self._store.read() as db:
            return facts.get(db, FACT) or {}

    def is_live(self) -> bool:
        """Whether the live index is the one that the marks refer to."""
        identity = self._backend.identity()
        return identity is not None and identity == self.remembered().get("identity")

    def is_current(self) -> bool:
        """Like `is_live`, but raises BadInput for an index that is not this store's to replace."""
        if self.is_live():
            return True
        identity, known = self._backend.identity(), self.remembered()
        if not self._embedded:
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
        if not ours and where != known.get("swapping") and (count := self._backend.count()):
            raise BadInput(
                f"{where} holds {count:,} pages that did not come from the store at {self._store.location}, and was "
                "left as it is. Use the ORBWEAVE_HOME or ORBWEAVE_DATABASE_URL that filled it, or choose another "
                "ORBWEAVE_INDEX. To replace its pages with this store's, run `orbweave reindex`."
            )

    def announce_swap(self) -> None:
        """If we die just after the swap, the next sync must know the new index for ours, though not its identity."""
        self._remember(identity=None, swapping=self._backend.describe(), place=self._place)

    def adopt(self) -> None:
        identity = self._backend.identity()
        earlier = [*self.remembered().get("earlier", ()), identity][-_REMEMBERED:]
        self._remember(identity=identity, earlier=earlier, swapping=None, where=self._backend.describe())

    def _remember(self, **values: Any) -> None:
        with self._store.write() as db:
            facts.put(db, FACT, {**(facts.get(db, FACT) or {}), **values})
