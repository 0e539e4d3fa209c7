"""Keeps the search index in step with the store.

A crawl puts a *mark* on each page that must be indexed again: a row of the index queue. A sync first hides what may no
longer be seen (`access`). It then updates the signals, builds a document for each marked page (`compose`), and writes
those to the backend and clears their marks (`index_commit`). Every step records its progress in the store, so a sync
that is killed is finished by the next.

A sync locks only the sites that it works on (`syncer`, `locked_sync`), and writes only their rows. What it finds out
about another site's pages, it hands over to that site's next sync.
"""

from engine.index.sync.index_commit import SyncReport
from engine.index.sync.syncer import Sync

__all__ = ["Sync", "SyncReport"]
