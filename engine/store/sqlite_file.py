"""The SQLite store as a file: creating it, telling a lost one from a new one, and connecting to it."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from engine.errors import DamagedStore, Unavailable

STORE_FILE = "store.sqlite"
LOCK_WAIT_SECONDS = 120

_PRAGMAS = ("synchronous=NORMAL", "foreign_keys=ON", "cache_size=-48000", "wal_autocheckpoint=10000")
_CORRUPTION = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def ensure_exists(path: Path) -> None:
    """Create the file in a new home. Refuse one that has been emptied, or deleted from beside its index or log."""
    # These are looked for first. A first crawl may create all three meanwhile, and it starts with the store.
    was_in_use = any(path.parent.glob("index/*/meta.json")) or Path(f"{path}-wal").exists()
    if was_in_use or path.exists():
        _refuse_lost(path)
        _keep_to_owner(path)
    else:
        create(path)


def _keep_to_owner(path: Path) -> None:
    """Make the store's files private.

    They hold protected pages, and an old release or a manual copy may have left them open.
    """
    for file in (Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm")):
        with suppress(OSError):  # there is no log, or the file is another user's or on a read-only disk
            if (mode := file.stat().st_mode) & 0o077:
                file.chmod(mode & 0o700)


def check(path: Path) -> None:
    """Raise Unavailable unless a new connection can read the file's list of tables."""
    try:
        with closing(connect(path, read_only=is_read_only(path))) as connection:
            connection.execute("SELECT count(*) FROM sqlite_master")
    except sqlite3.Error as error:
        raise explain(path, error) from None


def _refuse_lost(path: Path) -> None:
    # This comes before connecting, since SQLite deletes the log of an empty file.
    if not path.exists():
        raise _damaged(path, "the file is missing")
    if path.stat().st_size == 0:
        raise _damaged(path, "the file is empty")


def create(path: Path) -> None:
    """Create the store's file with its header already written, so that an empty file always means damage."""
    from filelock import FileLock

    with FileLock(path.with_name("upgrade.lock")):
        if not path.exists():
            draft = path.with_name(f"{path.name}.new")
            draft.touch(0o600)
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode=WAL")
            draft.rename(path)


def is_damaged(path: Path) -> bool:
    """Whether the file is corrupt. This reads all of it. A file that is only locked or unreachable is not damaged."""
    if path.stat().st_size == 0:
        return True
    try:
        with closing(connect(path, read_only=True)) as connection:
            return connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",)
    except sqlite3.DatabaseError as error:
        return _is_corruption(error)


def set_aside(path: Path) -> Path | None:
    """Rename what is left of a damaged store and its log. Returns the store's new name, unless it was missing."""
    aside = path.with_name(f"damaged-{time.strftime('%Y%m%d-%H%M%S')}-{path.name}")
    for suffix in ("-shm", "-wal", ""):
        if (file := Path(f"{path}{suffix}")).exists():
            file.rename(f"{aside}{suffix}")
    return aside if aside.exists() else None


def is_read_only(path: Path) -> bool:
    return not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def connect(path: Path, *, read_only: bool) -> sqlite3.Connection:
    _refuse_lost(path)
    mode = "mode=rw"
    if read_only:
        # SQLite creates a log even to read. Where there is none, nobody is writing and the file holds everything.
        mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    connection = sqlite3.connect(
        f"{path.as_uri()}?{mode}", uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    return connection


def explain(path: Path, error: BaseException | None) -> Unavailable:
    if _is_corruption(error):
        return _damaged(path, str(error))
    return Unavailable(f"Can't use the store at {path}: {error}.")


def _is_corruption(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _CORRUPTION  # the low byte is the primary result code


def _damaged(path: Path, cause: str) -> DamagedStore:
    return DamagedStore(
        f"The store at {path} is damaged: {cause}. It was left as it is. Restore a backup with "
        "`orbweave backup --restore FOLDER`, or set ORBWEAVE_HOME to a new folder and crawl again."
    )
