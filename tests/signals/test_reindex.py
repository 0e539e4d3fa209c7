"""`orbweave reindex`."""

import shutil
from datetime import date, timedelta

import pytest

from engine.compression import compress
from engine.store import blob_format
from engine.store.crawl import outdated_documents, sites
from engine.store.crawl import snapshots as stored
from engine.store.document_blobs import document_fields
from engine.store.tables.crawl import snapshots as table
from tests.signals.library import link, page, prose
from tests.support.website import Reply

WEB = {
    "/": page("Start", '<div class="offer">Walrus for sale</div>' + prose(1) + link("/t", "refunds")),
    "/t": page("T"),
}


def test_reindex_needs_only_the_store(library, orbweave):
    library.crawl(WEB)
    shutil.rmtree(orbweave.home / "index")
    assert orbweave.run("reindex").stdout == "Indexed 2 documents.\n"
    assert "/t" in orbweave.paths("refunds")


def test_extract_reads_the_snapshots_again_with_the_options_of_today(library, orbweave):
    library.crawl(WEB)
    assert library.find("walrus") == ["/"]
    with library.store.write() as db:
        sites.change(db, sites.named(db, "a.test"), {"drop": ".offer"})
    assert "Extracted 2 pages again." in orbweave.run("reindex", "--extract").stdout
    assert (orbweave.paths("walrus"), sorted(orbweave.paths("refunds"))) == ([], ["/", "/t"])


def test_a_page_that_can_no_longer_be_read_keeps_its_text(library, orbweave):
    library.crawl(WEB)
    broken = {"body": compress(b"%PDF-1.7 cut short"), "headers": {"content-type": "application/pdf"}}
    with library.store.write() as db:
        db.execute(table.update().where(table.c.page_id == library["/"].id).values(broken))
    assert "Kept the old text of http://a.test/" in orbweave.run("reindex", "--extract").stderr
    assert orbweave.paths("start") == ["/"]


@pytest.mark.parametrize("command", ["reindex", "crawl"])
def test_an_older_store_gains_its_side_text_though_every_page_answers_304(website, orbweave, command):
    def unchanged(seen):
        body = page("Start", prose(1) + "<aside>Walrus for sale</aside>")
        return Reply("", 304) if seen.headers.get("If-None-Match") else Reply(body, headers={"ETag": '"1"'})

    site = website({"/": unchanged})
    orbweave.crawl(site)
    with orbweave.store() as store, store.write() as db:
        [(page_id, document)] = stored.documents(db, db.scalars(table.select()).all()).items()
        older = {name: value for name, value in document_fields(document).items() if name != "side_text"}
        db.execute(table.update().values(document=blob_format.pack_json(older)))
    orbweave.run("reindex")
    assert orbweave.paths("walrus") == []

    with orbweave.store() as store, store.write() as db:
        outdated_documents.add(db, {page_id: 0})  # as the migration does
    orbweave.crawl(site) if command == "crawl" else orbweave.run("reindex")
    assert orbweave.paths("walrus") == ["/"]
    assert [seen.status for seen in site.requests if seen.path == "/"] == [200, 304][: 1 + (command == "crawl")]


def test_an_unchanged_page_leaves_the_results_after_its_unavailable_after_date(website, orbweave):
    rule = f'<meta name="robots" content="unavailable_after: {date.today() + timedelta(days=3)}">'
    site = website({"/": page("Start", link("/sale", "")), "/sale": page("Sale", "<p>Walrus for sale", rule)})
    orbweave.crawl(site)
    assert orbweave.paths("walrus") == ["/sale"]
    orbweave.travel(days=5)
    orbweave.crawl(site)
    assert (orbweave.paths("walrus"), orbweave.reasons(site, "/sale")) == ([], ["noindex"])
