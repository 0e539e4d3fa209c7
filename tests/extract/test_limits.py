"""What is cut at a limit is never cut in silence."""

from engine.extract.files import pdf
from engine.extract.interface import MAX_TEXT_LENGTH, TEXT_WAS_CUT
from engine.extract.links import MAX_LINKS
from tests.extract.pdfs import bound, typeset


def sitemap(count):
    return "\n".join(f"http://site.test/{number}" for number in range(count))


def test_text_and_links_past_their_limits(read):
    long = "x" * (MAX_TEXT_LENGTH + 1)
    assert [read(long, kind).omissions for kind in ("text/plain", "text/csv", "text/html")] == [[TEXT_WAS_CUT]] * 3
    assert read(long[1:], "text/plain").omissions == []
    full, overfull = (read(sitemap(count), sitemap=True) for count in (MAX_LINKS, MAX_LINKS + 1))
    assert (full.omissions, overfull.omissions) == ([], ["Only its first 50,000 links were read."])
    assert len(overfull.links) == MAX_LINKS


def test_a_pdf_says_how_many_of_its_pages_were_read(read, monkeypatch):
    monkeypatch.setattr(pdf, "MAX_TEXT_LENGTH", 7)
    [omission] = read(bound(*[typeset("Pears")] * 3), "application/pdf").omissions
    assert omission.startswith("Only the first 2 of its 3 pages were read")


def test_why_says_what_was_not_read(website, orbweave):
    site = website({"/": f"<title>{'pear ' * 99}</title><a href=/blank.pdf>Form</a>", "/blank.pdf": typeset()})
    orbweave.crawl(site)
    assert "Its title was cut at 300 characters." in orbweave.why(site.url).message
    assert "No text was found in it." in orbweave.why(site.at("/blank.pdf")).message
