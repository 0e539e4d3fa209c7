"""Backups: a folder with the store and the operator's own files. The index is rebuilt from them."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import SecretStr

from engine.config import Settings, read_toml
from engine.errors import BadInput, Unavailable
from engine.operate.output_files import new_folder
from engine.search.searcher import WORDS_FILE
from engine.store.backup import sqlite_copy
from engine.store.database import STORE_FILE, Store

_OWN_FILES = ("orbweave.toml", WORDS_FILE)


def back_up(settings: Settings, target: Path) -> list[str]:
    """Returns the names of the files that it wrote."""
    # Opening the store would create it, and a backup of the wrong home would then look like a success.
    if settings.database_url is None and not (settings.home / STORE_FILE).exists():
        raise BadInput(f"There is no store in {settings.home}. Set ORBWEAVE_HOME to the installation's folder.")
    with Store(settings) as store, new_folder(target, private=True) as folder:
        (folder / STORE_FILE).touch(0o600)
        sqlite_copy.write_copy(store, folder / STORE_FILE)
        for file in _own_files(settings.home):
            _copy_privately(file, folder / file.name)
        return sorted(file.name for file in folder.iterdir())


def restore(settings: Settings, source: Path) -> list[str]:
    """Fill an unused installation from a backup, which is only read. Returns the home's files that were kept."""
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
        with Store(settings) as target:
            _load(source / STORE_FILE, target)
        for file in _own_files(source):
            if file.name not in kept:
                _copy_privately(file, settings.home / file.name)
    except OSError as error:
        raise Unavailable(f"Can't restore {source}: {error}.") from None
    return kept


def _load(file: Path, target: Store) -> None:
    with target.read() as db:
        if not sqlite_copy.is_unused(db):
            fresh = "ORBWEAVE_DATABASE_URL to an empty database" if target.shared else "ORBWEAVE_HOME to a new folder"
            raise BadInput(f"The store at {target.location} is in use, and a restore overwrites nothing. Set {fresh}.")
    # Opening a backup from an older release migrates it, so a copy is opened.
    with TemporaryDirectory(prefix="restore-", dir=target.settings.home) as scratch:
        sqlite_copy.check_copy(shutil.copyfile(file, Path(scratch, STORE_FILE)))
        with Store(target.settings.model_copy(update={"home": Path(scratch), "database_url": None})) as copy:
            sqlite_copy.load_copy(copy, target)


def _own_files(folder: Path) -> list[Path]:
    return [folder / name for name in _OWN_FILES if (folder / name).is_file()]


def _copy_privately(source: Path, target: Path) -> None:
    target.touch(0o600, exist_ok=False)
    shutil.copyfile(source, target)
