"""`orbweave backup`"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from engine.config import load_settings
from engine.errors import printable
from engine.operate import backup
from engine.store.database import Store


def command(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder; with --restore, the backup.")],
    restore: Annotated[bool, typer.Option("--restore", help="Fill an unused installation from the backup.")] = False,
) -> None:
    """Copy the store, the settings and the word file to a folder. Crawls and searches may go on meanwhile."""
    if restore:
        _restore(folder)
    else:
        print(printable(f"Backed up to {folder}: {', '.join(backup.back_up(load_settings(), folder))}."))


def _restore(folder: Path) -> None:
    from engine.index.sync import Sync

    kept = backup.restore(load_settings(), folder)
    settings = load_settings()
    print(printable(f"Restored {folder} to {settings.home}." + "".join(f" Kept its own {name}." for name in kept)))
    if settings.elasticsearch_url:
        # This may be a rehearsal, with settings that name the index in production.
        print(f"The cluster was not touched. To replace its index {settings.index}, run: orbweave reindex")
        return
    with Store(settings) as store, closing(Sync(store)) as sync:
        print(f"Pages indexed: {sync.rebuild().written:,}.")
