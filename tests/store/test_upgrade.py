"""An installation that release 0.1 wrote opens whole: its home, its backup, and its store on PostgreSQL."""

import json
import socket
import sqlite3
import tarfile
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import Engine, event

from engine.config import Settings
from engine.store import schema
from engine.store.crawl import sites
from engine.store.database import Store
from engine.store.users import accounts
from tests.damage.test_store import run_unprivileged
from tests.store.formats.installation import PASSWORD
from tests.support.installation import Installation
from tests.web.serving import application

HISTORY = ("users", "tokens", "pins", "clicks", "searches", "runs", "visits", "pages", "snapshots", "links")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).parent / "formats/0001.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


def assert_whole(orbweave, released):
    said = json.loads((released / "said.json").read_text())
    # Searching comes first, as it does for a user who has just upgraded.
    assert orbweave.paths("snowmelt") == ["/water.html"]
    assert orbweave.paths("tea")[0] == "/storage.html"
    assert asdict(orbweave.why(said["url"] + "water.html")).items() >= said["why"].items()
    assert_keeps(orbweave.json("user", "list"), said["users"])
    assert_keeps(
        [json.loads(line) for line in orbweave.run("export", "--protected").stdout.splitlines()], said["export"]
    )
    with application(orbweave.store()) as app, closing(sqlite3.connect(released / "backup/store.sqlite")) as old:
        for table in HISTORY:
            assert len(app.rows(table)) == len(old.execute(f"SELECT * FROM {table}").fetchall()) > 0, table
        signed_in = app.visitor()
        signed_in.sign_in("ann", PASSWORD)
        with_token = app.visitor(headers={"Authorization": f"Bearer {said['token']}"})
        found = [len(visitor.hits("cooperative")) for visitor in (app.visitor(), signed_in, with_token)]
        assert found == [0, 1, 1]


def assert_keeps(records, earlier):
    """A record may have gained keys."""
    assert [{key: record[key] for key in old} for record, old in zip(records, earlier, strict=True)] == earlier


def test_its_home_opens_and_the_index_is_rebuilt_unasked(released):
    assert_whole(Installation(released / "home"), released)
    assert not list(released.glob("home/index/layout5-*"))


def test_its_group_named_public_in_capitals_stays_private(released):
    with closing(sqlite3.connect(released / "home/store.sqlite")) as old, old:
        old.execute("""UPDATE sites SET options = json_set(options, '$.groups', json('["Public"]'))""")
        old.execute("""UPDATE users SET groups = '["Public"]'""")
    with Installation(released / "home").store() as store, store.read() as db:
        assert {site.groups for site in sites.every(db)} == {accounts.named(db, "ann").groups} == {("public-site",)}


def test_its_home_is_searched_and_backed_up_though_it_is_read_only(released, tmp_path):
    orbweave = Installation(released / "home")
    for path in (orbweave.home, *orbweave.home.rglob("*")):
        path.chmod(0o500 if path.is_dir() else 0o400)
    assert "/water.html" in run_unprivileged(orbweave, "search", "snowmelt").stdout
    run_unprivileged(orbweave, "backup", tmp_path / "backup")
    restored = Installation(tmp_path / "new")
    restored.run("backup", "--restore", tmp_path / "backup")
    assert restored.paths("snowmelt") == ["/water.html"]


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_its_backup_is_restored(released, tmp_path, request, database):
    orbweave = Installation(tmp_path / "new", **(request.getfixturevalue(database) if database == "postgres" else {}))
    orbweave.run("backup", "--restore", released / "backup")
    assert_whole(orbweave, released)


def test_its_store_on_postgres_opens(released, postgres):
    (released / "home/store.sqlite").unlink()
    # The store remembers which machine and folder its embedded index is in.
    here = f"{socket.gethostname()}:{released / 'home'}"
    dump = (released / "postgres.sql").read_text().replace("example:/tmp/orbweave/home", here)
    with psycopg.connect(postgres["ORBWEAVE_DATABASE_URL"]) as db:
        db.execute(dump)
    assert_whole(Installation(released / "home", **postgres), released)


def test_a_store_is_made_even_if_a_debugger_holds_on_to_every_cursor(tmp_path):
    cursors = []

    def keep(_connection, cursor, *_):
        cursors.append(cursor)

    event.listen(Engine, "after_cursor_execute", keep)
    try:
        with Store(Settings(home=tmp_path)) as store, store.read() as db:
            assert cursors and schema.is_current(db)
    finally:
        event.remove(Engine, "after_cursor_execute", keep)
