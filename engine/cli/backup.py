"""`orbweave backup`"""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from engine.config import load_settings
from engine.errors import printable
from engine.operate import backup
from engine.operate.status import describe_damage
from engine.store.database import Store


def command(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder; with --restore, the backup.")],
    restore: Annotated[bool, typer.Option("--restore", help="Fill an unused or damaged installation from it.")] = False,
) -> None:
    """Copy the store, the settings and words.txt to a folder. Crawls and searches may go on meanwhile."""
    if restore:
        _restore(folder)
    else:
        _back_up(folder)


def _back_up(folder: Path) -> None:
    written = backup.back_up(load_settings(), folder)
    print(printable(f"Backed up to {folder}: {', '.join(written.files)}."))
    for line in describe_damage(written.damaged_urls):
        print(printable(line), file=sys.stderr)


def _restore(folder: Path) -> None:
    from engine.index.sync import Sync

    restored = backup.restore(load_settings(), folder)
    settings = load_settings()
    notes = [f" Kept its own {name}." for name in restored.kept_files]
    if restored.damaged_store:
        notes.append(f" Its damaged store is now {restored.damaged_store.name}.")
    print(printable(f"Restored {folder} to {settings.home}.{''.join(notes)}"))
    if settings.elasticsearch_url:
        # This may be a rehearsal, with settings that name the index in production.
        print(f"The cluster was not touched. To replace its index {settings.index}, run: orbweave reindex")
        return
    with Store(settings) as store, closing(Sync(store)) as sync:
        print(f"Pages indexed: {sync.rebuild().written:,}.")
