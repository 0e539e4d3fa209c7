"""Stores of every released format open whole, and one from a newer release is left alone."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from engine.store import schema
from engine.store.database import STORE_FILE
from engine.store.tables import metadata


def test_the_migrations_build_the_tables_that_a_new_store_has(store):
    with store.write() as db:
        metadata.drop_all(db)
        schema.migrate(db, schema.VERSIONS)
        assert compare_metadata(MigrationContext.configure(db), metadata) == []


@pytest.mark.parametrize("version", sorted(path.stem for path in Path(__file__).parent.glob("formats/*.sql")))
def test_a_store_of_each_format_opens_whole(orbweave, version):
    orbweave.home.mkdir()
    with closing(sqlite3.connect(orbweave.home / STORE_FILE)) as db:
        db.executescript((Path(__file__).parent / "formats" / f"{version}.sql").read_text())
    orbweave.run("reindex")
    [site] = orbweave.json("site", "list")
    assert (site["name"], site["weight"], site["exclude"], site["pages"]) == ("fixture", 2, ["/private/"], 14)
    assert orbweave.paths("檔案") == ["/zh"]
    assert "/zh" in orbweave.paths("pelican")
    assert orbweave.paths("common")[0] == "/p7"
    assert [orbweave.why(site["url"] + path).reason for path in ("moved", "copy")] == ["redirected", "duplicate"]
    assert "11 held changes" in orbweave.run("site", "confirm", "fixture").stdout
    assert orbweave.paths("maintenance") == ["/p1"]


def test_a_store_from_a_newer_release_is_refused_untouched(orbweave):
    orbweave.store().close()
    with closing(sqlite3.connect(orbweave.home / STORE_FILE)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    before = (orbweave.home / STORE_FILE).read_bytes()
    assert "newer release" in orbweave.run("crawl", "127.0.0.1:9", ok=False).stderr
    assert (orbweave.home / STORE_FILE).read_bytes() == before
