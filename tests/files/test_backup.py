import sqlite3
import threading
from contextlib import closing

import pytest

from engine.errors import BadInput
from engine.operate.backup import back_up, restore
from engine.store import facts
from engine.store.crawl import sites
from tests.files.in_process import InProcess


def test_a_backup_made_during_a_crawl_restores_and_the_crawl_goes_on_from_it(website, orbweave, tmp_path):
    reached, release = threading.Event(), threading.Event()

    def slow(request):
        reached.set()
        release.wait(120)
        return "<title>Second</title>oolong"

    site = website({"/": '<title>Home</title>sencha <a href="/second">next</a>', "/second": slow})
    crawl = orbweave.start_crawl(site, name="tea")
    try:
        assert reached.wait(120)
        (orbweave.home / "orbweave.toml").write_text('contact = "tea@example.org"')
        (orbweave.home / "words.txt").write_text("")
        orbweave.run("backup", tmp_path / "backup")
    finally:
        release.set()
        orbweave.finish(crawl)
    files = {file.name: file.stat().st_mode & 0o777 for file in (tmp_path / "backup").iterdir()}
    assert files == {"store.sqlite": 0o600, "orbweave.toml": 0o600, "words.txt": 0o600}

    restored = InProcess(tmp_path / "restored")
    restored.run("backup", "--restore", tmp_path / "backup")
    assert restored.settings.contact == "tea@example.org"
    assert restored.paths() == ["/"]
    restored.crawl(name="tea")
    assert restored.paths("oolong") == ["/second"]


def test_postgres_is_backed_up_and_restored_with_no_other_tool(website, orbweave, postgres, tmp_path):
    site = website({"/": '<a href="/p">refund policy</a>', "/p": "<h1>Money back</h1>"})
    orbweave.crawl(site)
    back_up(orbweave.settings, tmp_path / "from-sqlite")
    shared = InProcess(tmp_path / "shared", **postgres)
    shared.run("backup", "--restore", tmp_path / "from-sqlite")
    assert "/p" in shared.paths("refund")
    with shared.store() as store, store.write() as db:
        erased = sites.register(db, {"url": "erased.example.org"})
        sites.erase(db, erased.id)

    back_up(shared.settings, tmp_path / "from-postgres")
    again = InProcess(tmp_path / "again")
    again.run("backup", "--restore", tmp_path / "from-postgres")
    assert again.run("export").stdout == orbweave.run("export").stdout
    with again.store() as store, store.write() as db:
        assert sites.register(db, {"url": "new.example.org"}).id > erased.id


def test_a_backup_holds_only_what_was_committed_and_waits_for_no_writer(store, tmp_path):
    with store.write() as db:
        facts.put(db, "answer", "committed")
    with store.write() as db:
        facts.put(db, "answer", "half done")
        back_up(store.settings, tmp_path / "backup")
    restored = InProcess(tmp_path / "restored")
    restore(restored.settings, tmp_path / "backup")
    with restored.store() as copy, copy.read() as db:
        assert facts.get(db, "answer") == "committed"


def test_neither_a_backup_nor_a_restore_overwrites_anything(store, tmp_path):
    back_up(store.settings, tmp_path / "backup")
    with pytest.raises(BadInput, match="not an empty folder"):
        back_up(store.settings, tmp_path / "backup")
    with store.write() as db:
        sites.register(db, {"url": "example.org"})
    with pytest.raises(BadInput, match="overwrites nothing"):
        restore(store.settings, tmp_path / "backup")
    with store.read() as db:
        assert len(sites.every(db)) == 1


def test_a_missing_store_and_a_damaged_backup_are_refused(orbweave, tmp_path):
    with pytest.raises(BadInput, match="no store"):
        back_up(orbweave.settings, tmp_path / "backup")
    with pytest.raises(BadInput, match="not a backup"):
        restore(orbweave.settings, tmp_path)
    orbweave.store().close()
    back_up(orbweave.settings, tmp_path / "backup")
    file = tmp_path / "backup" / "store.sqlite"
    file.write_bytes(file.read_bytes()[:20_000])
    with pytest.raises(BadInput, match="damaged"):
        restore(orbweave.settings, tmp_path / "backup")


def test_a_backup_from_a_newer_release_is_refused(orbweave, tmp_path):
    orbweave.store().close()
    back_up(orbweave.settings, tmp_path / "backup")
    with closing(sqlite3.connect(tmp_path / "backup" / "store.sqlite")) as copy, copy:
        copy.execute("UPDATE alembic_version SET version_num = '9999'")
    assert "newer release" in orbweave.run("backup", "--restore", tmp_path / "backup", ok=False).stderr


def test_a_rehearsed_restore_leaves_the_cluster_alone(orbweave, website, tmp_path):
    cluster = website({})
    orbweave.store().close()
    (orbweave.home / "orbweave.toml").write_text(f'elasticsearch_url = "{cluster.url}"')
    back_up(orbweave.settings, tmp_path / "backup")
    assert (
        "orbweave reindex" in InProcess(tmp_path / "rehearsal").run("backup", "--restore", tmp_path / "backup").stdout
    )
    assert cluster.requests == []
