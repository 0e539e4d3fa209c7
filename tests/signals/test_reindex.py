"""`orbweave reindex`."""

import shutil

from engine.compression import compress
from engine.store.crawl import sites
from engine.store.tables.crawl import snapshots as table
from tests.signals.library import link, page, prose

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
