"""The path from the store to the index.

Crawls leave marks on the pages that the index is behind on. `access` first hides what may no longer be seen. The
signals are then brought up to date, and mark the pages whose signals moved. `compose` puts each marked page together,
and `writing` hands it to the backend and then clears its mark. Every stage records what it has done in the
transaction that does it, so a sync that is killed is finished by the next.
"""

from engine.index.sync.syncer import Sync
from engine.index.sync.writing import SyncReport

__all__ = ["Sync", "SyncReport"]
