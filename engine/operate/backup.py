"""Backups: a folder with the store and the operator's own files. The index is rebuilt from them."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from engine.config import LOGO_FILES, STYLE_FILE, Settings, read_toml
from engine.errors import BadInput, Unavailable
from engine.operate.output_files import new_folder
from engine.search.words_file import WORDS_FILE
from engine.store import sqlite_file
from engine.store.backup import sqlite_copy
from engine.store.backup.read_only_home import store_to_read
from engine.store.database import STORE_FILE, Store

_OWN_FILES = ("orbweave.toml", WORDS_FILE, STYLE_FILE, *LOGO_FILES)


@dataclass(frozen=True, slots=True)
class Backup:
    files: list[str]
    damaged_urls: list[str]  # pages whose snapshots were already damaged in the store


@dataclass(frozen=True, slots=True)
class Restored:
    kept_files: list[str]  # the home had its own, so the backup's were not copied
    damaged_store: Path | None  # the new name of the store that was replaced


def back_up(settings: Settings, target: Path) -> Backup:
    """Write a backup, and read it back to check it."""
    # Opening the store would create it, and a backup of the wrong home would then look like a success.
    if settings.database_url is None and not (settings.home / STORE_FILE).exists():
        raise BadInput(f"There is no store in {settings.home}. Set ORBWEAVE_HOME to the installation's folder.")
    with store_to_read(settings) as store, new_folder(target, private=True) as folder:
        copy = folder / STORE_FILE
        copy.touch(0o600)
        sqlite_copy.write_copy(store, copy)
        if fault := sqlite_copy.first_fault(copy):
            raise Unavailable(f"The copy of the store at {store.location} failed its check: {fault}. It was not kept.")
        for file in _own_files(settings.home):
            _copy_privately(file, folder / file.name)
        return Backup(sorted(file.name for file in folder.iterdir()), sqlite_copy.damaged_urls(copy))


def restore(settings: Settings, source: Path) -> Restored:
    """Fill an unused installation, or one whose store is damaged, from a backup. The backup is only read."""
    if not (source / STORE_FILE).is_file():
        raise BadInput(f"{source} is not a backup: it has no {STORE_FILE}.")
    if Path(f"{source / STORE_FILE}-wal").exists():
        raise BadInput(f"{source} is a home that is in use, and not a backup. Make one with `orbweave backup`.")
    kept = [file.name for file in _own_files(source) if (settings.home / file.name).exists()]
    if "orbweave.toml" not in kept and settings.database_url is None:
        # The backup's own settings will apply from now on, and they may name a database.
        named = read_toml(source / "orbweave.toml", missing_ok=True).get("database_url")
        settings = settings.model_copy(update={"database_url": SecretStr(named) if named else None})
    try:
        with _checked_copy(source / STORE_FILE, settings) as copy:
            damaged_store = None if settings.database_url else _replace_if_damaged(settings.home / STORE_FILE)
            with Store(settings) as target:
                _refuse_if_in_use(target)
                sqlite_copy.load_copy(copy, target)
        for file in _own_files(source):
            if file.name not in kept:
                _copy_privately(file, settings.home / file.name)
    except OSError as error:
        raise Unavailable(f"Can't restore {source}: {error}.") from None
    return Restored(kept, damaged_store)


@contextmanager
def _checked_copy(file: Path, settings: Settings) -> Iterator[Store]:
    """Open and check a copy of the backup. Opening the backup itself would migrate one from an older release."""
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="restore-", dir=settings.home) as scratch:
        if fault := sqlite_copy.first_fault(shutil.copyfile(file, Path(scratch, STORE_FILE))):
            raise BadInput(f"The backup's store is damaged: {fault}. Nothing was restored. Try an earlier backup.")
        with Store(settings.model_copy(update={"home": Path(scratch), "database_url": None})) as copy:
            yield copy


def _replace_if_damaged(file: Path) -> Path | None:
    """Set a damaged store file aside, and create a new one. Returns the new name of the damaged file."""
    aside = sqlite_file.set_aside(file) if not file.exists() or sqlite_file.is_damaged(file) else None
    sqlite_file.create(file)
    return aside


def _refuse_if_in_use(target: Store) -> None:
    with target.read() as db:
        if not sqlite_copy.is_unused(db):
            fresh = "ORBWEAVE_DATABASE_URL to an empty database" if target.shared else "ORBWEAVE_HOME to a new folder"
            raise BadInput(f"The store at {target.location} is in use, and a restore overwrites nothing. Set {fresh}.")


def _own_files(folder: Path) -> list[Path]:
    return [folder / name for name in _OWN_FILES if (folder / name).is_file()]


def _copy_privately(source: Path, target: Path) -> None:
    target.touch(0o600, exist_ok=False)
    shutil.copyfile(source, target)
