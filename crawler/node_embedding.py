"""On a cluster, a scrapyd job ends by embedding its sites' pages, so that vectors scale with the nodes.

One job on a node does this at a time, at the lowest CPU priority, and schedulers give its slot to the next crawl. It
goes on to the pages of the jobs that have ended meanwhile.
"""

import logging
import os
import signal
import socket
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from filelock import FileLock, Timeout

from engine.errors import OrbweaveError
from engine.index.vectors.model_choice import chosen_models
from engine.operate.follow_up.background import lower_priority
from engine.operate.follow_up.embedding import backlog, pages_to_embed
from engine.store.database import SiteIds, Store
from engine.store.scheduling import embedding_jobs

logger = logging.getLogger("orbweave")


def embed_on_node(store: Store, job_name: str, site_ids: Collection[int]) -> None:
    """A failure is only logged, since the crawl has succeeded and the passages keep waiting in the store."""
    home = store.settings.home
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)  # embedding can stop at any point
    try:
        with suppress(Timeout), FileLock(home / "locks" / "embedding", blocking=False):
            with store.write() as db:
                embedding_jobs.note(db, f"{socket.gethostname()}:{home}", job_name)
            lower_priority(os.getpid())
            logger.info("Embedded %d passages of this job's sites.", _embed(store, site_ids))
            logger.info("Embedded %d passages of other sites.", _embed(store, None))
    except OrbweaveError as error:
        logger.warning("%s", error)


def _embed(store: Store, site_ids: SiteIds) -> int:
    if not ((choice := chosen_models(store.settings)) and backlog(store, site_ids).count):
        return 0
    from engine.index.vectors.embedding_queue import EmbeddingQueue

    queue = EmbeddingQueue(store, choice, partial(pages_to_embed, store, choice, site_ids))
    queue.prepare()
    return sum(queue.embed())
