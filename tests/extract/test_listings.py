"""Sitemaps and feeds."""

import gzip
from datetime import UTC, datetime

import pytest

from engine.document import Kind, Link, LinkFlag
from engine.extract.sitemaps_and_feeds import MAX_UNPACKED_BYTES

DAY = datetime(2021, 2, 3, tzinfo=UTC).timestamp()
SITEMAP = """<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="http://site.test/image">
  <url><image:image><image:loc>http://site.test/i.png</image:loc></image:image>
    <loc> http://site.test/a?x=1&amp;y=2 </loc><lastmod>2021-02-03</lastmod></url>
  <url><loc><![CDATA[http://site.test/b?x=1&y=2]]></loc></url>
  <url><loc>http://site.test/c?x=1&y=2</loc><lastmod>yesterday</lastmod></url>
  <url><loc>file:///etc/passwd</loc></url>
</urlset>"""


@pytest.mark.parametrize(
    ("body", "content_type", "announced"),
    [
        (SITEMAP, "application/xml", False),
        (SITEMAP, "text/html", False),
        (f"\ufeff\n  {SITEMAP}", "text/plain", False),
        (SITEMAP.encode("utf-16"), "text/xml", False),
        (SITEMAP.removesuffix("</urlset>"), "text/xml", False),
        (gzip.compress(SITEMAP.encode()), "application/x-gzip", True),
    ],
    ids=["plain", "as-html", "bom", "utf-16", "cut-short", "gzip"],
)
def test_a_sitemap_is_read_however_it_is_served(read, body, content_type, announced):
    sitemap = read(body, content_type, url="http://site.test/map?part=1", sitemap=announced)
    assert sitemap.kind == Kind.LISTING
    assert sitemap.links == [
        Link("http://site.test/a?x=1&y=2", "", LinkFlag.LISTED, DAY),
        Link("http://site.test/b?x=1&y=2", "", LinkFlag.LISTED),
        Link("http://site.test/c?x=1&y=2", "", LinkFlag.LISTED),
    ]


def test_an_index_leads_to_sitemaps(read):
    index = read("<sitemapindex><sitemap><loc>/more.xml.gz</loc></sitemap></sitemapindex>", "text/xml")
    assert index.links == [Link("http://site.test/more.xml.gz", "", LinkFlag.SITEMAP)]


def test_a_text_sitemap(read):
    sitemap = read("\ufeffhttp://site.test/a\r\n\r\nno URL\r\nhttp://site.test/b", "text/plain", sitemap=True)
    assert [link.url for link in sitemap.links] == ["http://site.test/a", "http://site.test/b"]


@pytest.mark.parametrize("body", ['<!DOCTYPE html><a href="/a">Home</a>\nhttp://site.test/b\n', "", "<"])
def test_a_page_at_a_sitemaps_url_lists_nothing(read, body):
    page = read(body, sitemap=True)
    assert (page.kind, page.links, page.problem) == (Kind.LISTING, [], None)


@pytest.mark.parametrize(
    "feed",
    [
        """<rss><channel><link>/</link><image><url>/logo.png</url></image><item><title>Pears</title><link>/pears</link>
           <pubDate>Wed, 03 Feb 2021 00:00:00 GMT</pubDate></item></channel></rss>""",
        """<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>Pears</title><link rel="edit" href="/edit"/>
           <link href="/pears"/><updated>2021-02-03T00:00:00Z</updated></entry></feed>""",
        """<rdf:RDF xmlns:rdf="urn:r" xmlns="http://purl.org/rss/1.0/" xmlns:dc="urn:d"><item><title>Pears</title>
           <link>/pears</link><dc:date>2021-02-03</dc:date></item></rdf:RDF>""",
    ],
    ids=["rss", "atom", "rdf"],
)
def test_feeds(read, feed):
    assert read(feed, "application/xml").links == [Link("http://site.test/pears", "Pears", LinkFlag.LISTED, DAY)]


def test_a_gzip_bomb_is_refused(read):
    bomb = gzip.compress(b"<urlset>" + b" " * MAX_UNPACKED_BYTES, 1)
    assert "more than 50 MB" in read(bomb, "application/gzip", sitemap=True).problem


def test_entities_are_not_expanded(read, tmp_path):
    (tmp_path / "secret").write_text("outer")
    doctype = f'<!DOCTYPE urlset [<!ENTITY a "inner"><!ENTITY b SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    sitemap = read(f"{doctype}<urlset><url><loc>/x&a;</loc></url><url><loc>/y&b;</loc></url></urlset>", sitemap=True)
    assert [link.url for link in sitemap.links] == ["http://site.test/x", "http://site.test/y"]
