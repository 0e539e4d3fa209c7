"""Opens a store for a command that only reads, even where it has an older format and is read-only."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from engine.config import Settings
from engine.errors import Unavailable
from engine.store import schema, sqlite_file
from engine.store.database import STORE_FILE, Store
from engine.store.indexing import index_record


@contextmanager
def store_to_read(settings: Settings) -> Iterator[Store]:
    """Open the store for reading, even in a read-only home.

    A store that can't be upgraded in place is upgraded in a temporary copy, with an index of its own.
    """
    file = settings.home / STORE_FILE
    if settings.database_url or not file.exists() or not sqlite_file.is_read_only(file):
        with Store(settings) as store:
            yield store
        return
    with TemporaryDirectory(prefix="orbweave-") as folder:
        is_copied = _copy_if_outdated(file, Path(folder))
        scratch = settings.model_copy(update={"home": Path(folder), "elasticsearch_url": None})
        with Store(scratch if is_copied else settings) as store:
            if is_copied:
                with store.write() as db:
                    index_record.erase(db)
            yield store


def _copy_if_outdated(file: Path, folder: Path) -> bool:
    """Copy the store, with the operator's own files beside it, unless it has the present format."""
    engine = create_engine("sqlite://", creator=partial(sqlite_file.connect, file, read_only=True), poolclass=NullPool)
    try:
        with engine.connect() as db:
            if schema.is_current(db):
                return False
            db.exec_driver_sql("VACUUM INTO ?", (str(folder / STORE_FILE),))
        for own in [*file.parent.glob("*.toml"), *file.parent.glob("*.txt")]:
            shutil.copyfile(own, folder / own.name)
    except DBAPIError as error:
        raise sqlite_file.explain(file, error.orig) from None
    except OSError as error:
        raise Unavailable(f"Can't copy {file.parent} to a temporary folder: {error}.") from None
    return True
