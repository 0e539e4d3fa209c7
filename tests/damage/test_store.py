"""A lost store is refused and can be restored in place, and a read-only home is searched and backed up."""

import ctypes
import os
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from engine.errors import BadInput, DamagedStore, Unavailable
from engine.index.sync import Sync
from engine.operate import health
from engine.operate.backup import back_up, restore
from engine.store import facts
from engine.store.backup import sqlite_copy
from tests.support.installation import Installation

PR_CAPBSET_DROP, CAP_DAC_OVERRIDE = 24, 1

DAMAGE = {
    "emptied": lambda file: file.write_bytes(b""),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[:20_000]),
    "zeroed": lambda file: file.write_bytes(bytes(file.stat().st_size)),
    "deleted": lambda file: file.unlink(),
}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def zero_table(file, table):
    with closing(sqlite3.connect(file)) as db:
        [page] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (table,)).fetchone()
        [size] = db.execute("PRAGMA page_size").fetchone()
    with file.open("r+b") as stream:
        stream.seek((page - 1) * size)
        stream.write(bytes(size))


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_lost_store_is_refused_untouched_and_restored_in_place(orbweave, tmp_path, kind):
    back_up(orbweave.settings, tmp_path / "backup")
    file, index = orbweave.home / "store.sqlite", contents(orbweave.home / "index")
    DAMAGE[kind](file)
    damaged = [file.read_bytes()] if file.exists() else []
    assert "orbweave backup --restore" in orbweave.crawl(ok=False).stderr
    with pytest.raises(DamagedStore):
        orbweave.search("boils")
    assert contents(orbweave.home / "index") == index

    restore(orbweave.settings, tmp_path / "backup")
    assert orbweave.paths("boils") == ["/kettle"]
    assert [aside.read_bytes() for aside in orbweave.home.glob("damaged-*.sqlite")] == damaged


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_running_server_notices(orbweave, kind, monkeypatch):
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 120)
    with orbweave.store() as store:
        DAMAGE[kind](orbweave.home / "store.sqlite")
        assert health.check(store).store == "unavailable"


def test_a_finished_crawl_leaves_the_whole_store_in_one_file(crawled_home):
    assert [file.name for file in crawled_home.glob("store.*")] == ["store.sqlite"]


def test_an_empty_database_does_not_empty_the_index(orbweave, postgres):
    orbweave.variables |= postgres
    index = contents(orbweave.home / "index")
    assert "4 pages that did not come from the store" in orbweave.crawl(ok=False).stderr
    with pytest.raises(Unavailable, match="this store did not write it"):
        orbweave.search("nothing has this")
    assert contents(orbweave.home / "index") == index


def test_a_corrupt_table_is_named_by_a_sync_and_fails_a_backup_and_a_restore(orbweave, tmp_path):
    back_up(orbweave.settings, tmp_path / "good")
    back_up(orbweave.settings, tmp_path / "bad")
    zero_table(tmp_path / "bad/store.sqlite", "links")
    zero_table(orbweave.home / "store.sqlite", "links")
    with orbweave.store() as store, pytest.raises(DamagedStore):
        Sync(store).rebuild()
    with pytest.raises(DamagedStore):
        back_up(orbweave.settings, tmp_path / "later")
    assert not (tmp_path / "later").exists()
    with pytest.raises(BadInput, match="backup's store is damaged"):
        restore(orbweave.settings, tmp_path / "bad")
    assert orbweave.paths("boils") == ["/kettle"]
    assert restore(orbweave.settings, tmp_path / "good").damaged_store.exists()


def test_a_backup_that_was_written_wrongly_is_not_kept(orbweave, tmp_path, monkeypatch):
    write_copy = sqlite_copy.write_copy
    monkeypatch.setattr(sqlite_copy, "write_copy", lambda *args: (write_copy(*args), zero_table(args[1], "pages")))
    with pytest.raises(Unavailable, match="failed its check"):
        back_up(orbweave.settings, tmp_path / "backup")
    assert not (tmp_path / "backup").exists()


def run_unprivileged(orbweave, *arguments, ok=True):
    """Root may write anywhere, so its process gives up that privilege and obeys modes like any user."""

    def give_up_privilege():
        if os.geteuid() == 0:
            assert ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE) == 0

    process = orbweave.start("orbweave", *arguments, stdin=subprocess.DEVNULL, preexec_fn=give_up_privilege)
    return orbweave.finish(process, ok)


def test_a_read_only_home_is_searched_and_backed_up(orbweave, shop, tmp_path):
    with orbweave.store() as store:
        with store.write() as db:
            facts.put(db, "answer", "only in the log so far")
        with_log = Installation(shutil.copytree(orbweave.home, tmp_path / "with log"))
    for home in (orbweave.home, with_log.home):
        for path in (home, *home.rglob("*")):
            path.chmod(0o500 if path.is_dir() else 0o400)

    assert shop.at("/kettle") in run_unprivileged(orbweave, "search", "boils").stdout
    assert "read-only" in run_unprivileged(orbweave, "site", "add", "example.org", ok=False).stderr
    run_unprivileged(with_log, "backup", tmp_path / "backup")
    with Installation(tmp_path / "backup").store() as copy, copy.read() as db:
        assert facts.get(db, "answer") == "only in the log so far"
