"""A change of options that would remove most of a site needs a yes."""

import os
import pty

import pytest

from engine.operate import site_changes
from engine.operate.confirmation import NeedsConfirmation
from engine.store.crawl import sites
from tests.signals.library import Library, link, page, prose
from tests.support.website import many_pages

TEXT = "<p>This is one of the pages of the manual, and it says what the reader has to do with part {}.</p>"
MANUAL = {
    "/": page("Start", TEXT.format("one") + link("/contents") + link("/news")),
    "/news": page("News", TEXT.format("two")),
    "/contents": page("Contents", TEXT.format("three") + "".join(link(f"/docs/{n}") for n in range(7))),
    **{f"/docs/{n}": page(f"Part {n}", TEXT.format(n) * 3 + prose(n, 5)) for n in range(7)},
}


def test_the_loss_is_judged_from_the_stored_pages_and_links(store):
    Library(store).fetch(MANUAL)
    expected = {
        ("depth", "0"): 9,
        ("depth", "1"): 7,
        ("depth", "2"): None,
        ("include", "/dcos/"): 9,
        ("exclude", "/news"): None,
        ("exclude", "/contents"): 8,  # the only way to the others
        ("languages", "de"): 10,
        ("languages", "en,de"): None,
        ("url", "http://a.test/blog/"): 10,
        ("url", "http://other.test/"): 10,
        ("url", "http://a.test/docs/"): None,
        ("url", "https://a.test/"): None,
        ("drop", "h1, p"): 10,
        ("drop", ".advert"): None,
        ("weight", "0"): None,
    }
    with store.read() as db:
        site = sites.named(db, "a.test")
        for (name, value), lost in expected.items():
            if lost is None:
                site_changes.check_loss(db, site, {name: value})
            else:
                with pytest.raises(NeedsConfirmation, match=f"The new {name} would remove {lost} of the 10 pages"):
                    site_changes.check_loss(db, site, {name: value})
    with store.write() as db:
        agreed = sites.change(db, site, {"depth": 1})
        site_changes.check_loss(db, agreed, {"exclude": "/docs/3"})


def answer(orbweave, typed, *arguments):
    """Run a command on a terminal, and type something."""
    keyboard, terminal = pty.openpty()
    process = orbweave.start("orbweave", *arguments, stdin=terminal)
    os.write(keyboard, typed.encode())
    try:
        return orbweave.finish(process, ok=None)
    finally:
        os.close(keyboard)
        os.close(terminal)


def test_every_route_asks_first(website, orbweave, tmp_path):
    site, listing = website(many_pages(19)), tmp_path / "sites.csv"
    listing.write_text(f"url,name,depth\n{site.url},docs,0\nhttp://new.test/,new,\n")
    orbweave.crawl(site, name="docs")
    before, requests = orbweave.json("site", "list"), len(site.requests)

    refusals = [
        orbweave.run("site", "set", "docs", "--depth", "0", "--weight", "2", ok=False),
        orbweave.run("crawl", site.url, "--include", "/mistyped/", ok=False),
        orbweave.crawl(name="docs", depth=0, ok=False),
        orbweave.run("site", "import", listing, ok=False),
    ]
    for refusal in refusals:
        assert refusal.returncode == 2
        assert "would remove 19 of the 20 pages of docs. Nothing was changed" in refusal.stderr
    assert "would remove 19" in orbweave.run("site", "import", listing, "--dry-run").stdout
    assert answer(orbweave, "\n", "site", "set", "docs", "--depth", "0").returncode == 2
    assert (orbweave.json("site", "list"), len(site.requests)) == (before, requests)

    def depth_after(agreed):
        assert agreed.returncode == 0
        depth = orbweave.json("site", "list")[0]["depth"]
        orbweave.run("site", "set", "docs", "--depth", "5")
        return depth

    assert depth_after(orbweave.run("site", "set", "docs", "--depth", "0", "--yes")) == 0
    assert depth_after(orbweave.run("site", "import", listing, "--yes")) == 0
    assert "Go ahead?" in answer(orbweave, "y\n", "crawl", "docs", "--depth", "0").stderr
    assert orbweave.paths() == ["/"]
    orbweave.crawl(name="docs", depth=5)
    orbweave.run("crawl", "docs", "--include", "/mistyped/", "--yes")
    assert orbweave.paths() == ["/"]


def test_a_new_password_names_the_tokens_that_still_work(orbweave):
    def tokens():
        return orbweave.json("user", "list")[0]["tokens"]

    orbweave.run("user", "add", "bo", "--no-password")
    orbweave.run("user", "token", "bo", "--label", "reports")
    said = orbweave.run("user", "set", "bo", "--password", stdin="a longer password\n").stdout
    assert "still work: reports" in said and "--revoke-tokens" in said and tokens() == ["reports"]
    assert "Revoked" in orbweave.run("user", "set", "bo", "--revoke-tokens").stdout and tokens() == []
