"""Moving an embedded installation to PostgreSQL and a cluster, with no recrawl."""

import time
from collections.abc import Callable
from contextlib import closing

from engine.config import Settings
from engine.errors import BadInput, Unavailable
from engine.index.backend_choice import open_backend
from engine.index.sync import Sync, SyncReport
from engine.store.backup import postgres_transfer, sqlite_copy
from engine.store.database import STORE_FILE, Store
from engine.store.scheduling import jobs


def move(settings: Settings, on_table: Callable[[str, int], None]) -> SyncReport:
    """Copy the store in the home folder to the database that `settings` name, and index it where they say."""
    if settings.database_url is None:
        raise BadInput(
            "Set ORBWEAVE_DATABASE_URL to the PostgreSQL database to move to, and ORBWEAVE_ELASTICSEARCH_URL to the "
            "cluster. To move the index alone, set the cluster and run `orbweave reindex`."
        )
    if not (settings.home / STORE_FILE).exists():
        raise BadInput(f"There is no store to move in {settings.home}. Set ORBWEAVE_HOME to the installation's folder.")
    with Store(settings.model_copy(update={"database_url": None})) as source:
        _check_idle(source)
        _check_cluster(settings)
        with Store(settings) as target:
            _check_unused(target)
            postgres_transfer.copy(source, target, on_table)
            return _index(target)


def _check_idle(source: Store) -> None:
    with source.read() as db:
        if jobs.running(db, source.settings.home, time.time()):
            raise BadInput("A crawl is running, and its next pages would stay behind. Stop it, then move.")


def _check_unused(target: Store) -> None:
    with target.read() as db:
        if not sqlite_copy.is_unused(db):
            raise BadInput(
                f"{target.location} is in use. Nothing was moved. Set ORBWEAVE_DATABASE_URL to an empty database."
            )


def _check_cluster(settings: Settings) -> None:
    if settings.elasticsearch_url is None:
        return
    with closing(open_backend(settings)) as backend:
        if backend.count():
            raise BadInput(
                f"The index {settings.index} on the cluster already holds pages. Nothing was moved. "
                "Set ORBWEAVE_INDEX to a new name."
            )


def _index(target: Store) -> SyncReport:
    try:
        with closing(Sync(target)) as sync:
            return sync.rebuild() if target.settings.elasticsearch_url else sync.catch_up()
    except Unavailable as error:
        raise Unavailable(f"The store has moved, but the index has not. {error} Run `orbweave reindex`.") from None
