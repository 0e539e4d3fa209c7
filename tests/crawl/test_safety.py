"""What a crawled page can't make the crawler do."""

import itertools
import resource
import time
import zlib

import pytest

from engine.crawl.addresses import is_public
from tests.support.website import Reply, links, many_pages, redirect


def test_other_schemes_and_private_hosts_that_were_not_named_are_never_fetched(website, orbweave, tmp_path):
    (tmp_path / "secret.html").write_text("classified")
    inner, named = website({"*": "classified"}, host="127.0.0.2"), website({"/": "welcome"}, host="127.0.0.3")
    forbidden = [f"file://{tmp_path}/secret.html", "data:text/html,classified", f"ftp://127.0.0.2:{inner.port}/"]
    forbidden += [inner.url, f"http://public.test:{inner.port}/"]
    hops = {f"/hop{n}": redirect(f"{url}#{n}") for n, url in enumerate(forbidden)}
    site = website(
        {"/robots.txt": f"Sitemap: {inner.at('/map.xml')}", "/": links(*forbidden, *hops, named.url), **hops}
    )
    orbweave.resolve({"public.test": "127.0.0.2"})
    orbweave.crawl(site, hosts="*,127.0.0.3")
    assert inner.requests == []
    assert (orbweave.paths("classified"), len(orbweave.paths("welcome"))) == ([], 1)
    assert orbweave.why(f"http://public.test:{inner.port}/").reason == "private_address"
    assert orbweave.why(site.at("/hop0")).reason == "bad_redirect"


def test_a_start_page_cannot_redirect_into_the_private_network(website, orbweave):
    inner = website({"*": "classified"})
    assert "private address" in orbweave.crawl(website({"/": redirect(inner.url)}), ok=False).stderr
    assert inner.requests == []


def test_cookies_stay_with_their_port(website, orbweave):
    other = website({"/": "other"})
    site = website({"/": Reply("", 302, {"Set-Cookie": "id=7", "Location": "/a"}), "/a": redirect(other.url, 302)})
    orbweave.crawl(site, hosts="127.0.0.1")
    assert next(seen for seen in site.requests if seen.path == "/a").headers["Cookie"] == "id=7"
    assert {seen.headers["Cookie"] for seen in other.requests} == {None}


@pytest.mark.parametrize(
    "address",
    [
        "10.1.2.3",
        "172.16.0.1",
        "192.168.1.1",
        "127.9.9.9",
        "169.254.1.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "::",
        "fe80::1",
        "fd00::1",
        "fec0::1",
        "::ffff:10.0.0.1",
        "64:ff9b::7f00:1",
        "2002:a00:1::",
    ],
)
def test_private_addresses(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"])
def test_public_addresses(address):
    assert is_public(address)


def test_endless_trickling_and_inflating_bodies_are_cut_off_within_a_gigabyte(website, orbweave):
    def trickle():
        while True:
            yield b"x"
            time.sleep(0.2)

    packer = zlib.compressobj(wbits=31)
    header, block = (packer.compress(b" " * 2**24) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    bomb = header + block * 200
    hostile = {
        "/endless": lambda _: Reply(itertools.repeat(b"<p>more</p>" * 9999)),
        "/trickle": lambda _: Reply(trickle()),
        "/bomb": Reply(bomb, headers={"Content-Encoding": "gzip"}),
        "/manual.pdf": lambda _: Reply(iter([b"%PDF-"]), headers={"Content-Length": 2**32}),
    }
    site = website(many_pages(5) | hostile)
    site.pages["/"] += links(*hostile)

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))

    arguments = ("crawl", "site", "-a", f"url={site.url}", "-s", "DOWNLOAD_TIMEOUT=6")
    orbweave.finish(orbweave.start("scrapy", *arguments, preexec_fn=cap))
    assert orbweave.reasons(site, *hostile) == ["too_large", "too_slow", "too_large", "too_large"]
    assert len(orbweave.paths("common")) == 5
    assert orbweave.paths("manual") == ["/manual.pdf"]
