"""Scanned PDF pages, from telling them apart to finding their words."""

import signal
import time
from importlib.util import find_spec
from io import BytesIO

import pypdfium2 as pdfium
import pytest
from PIL import Image

from engine.document import Document
from engine.extract.ocr.page_text import add_page_texts
from engine.extract.ocr.recognition import Line, group_into_blocks
from engine.operate.follow_up import ocr_backlog
from engine.operate.follow_up.registry import describe_backlogs
from engine.store.crawl import ocr_queue, snapshots
from tests.extract.make_samples import SAMPLES
from tests.extract.pdfs import bound, typeset
from tests.support.installation import Installation
from tests.support.website import links

needs_engine = pytest.mark.skipif(not find_spec("rapidocr"), reason="RapidOCR is not installed")
PROSE = ["Pears ripen late in the north, and keep until March."] * 12
GREY = Image.new("L", (10, 10), 200)


def scan_of(body, angle=0):
    """A PDF that holds only a slightly skewed picture of the top of another's first page."""
    picture = pdfium.PdfDocument(body)[0].render(2, grayscale=True).to_pil()
    strip = picture.crop((0, 80, picture.width, 220)).rotate(angle + 0.5, Image.Resampling.BICUBIC, fillcolor=255)
    strip.save(output := BytesIO(), "PDF")
    return output.getvalue()


def test_a_picture_with_at_most_a_stamp_on_it_needs_ocr(read):
    pages = [
        typeset("Text"),
        typeset(picture=GREY),
        typeset(),
        typeset("Received 3 May", picture=GREY),
        typeset(*PROSE, picture=GREY),
    ]
    assert read(bound(*pages), "application/pdf").scanned_pages == [2, 4]


def test_the_text_of_scans_goes_to_their_pages_in_any_order():
    document = Document(text="two\nstamp", sections=[(0, "page=2"), (1, "page=3")], scanned_pages=[1, 3, 4, 5])
    for texts in ({4: "four"}, {3: "stamp\nthree"}, {1: "one\nmore"}):
        add_page_texts(document, texts)
    assert document.text.split() == ["one", "more", "two", "stamp", "three", "four"]
    assert document.sections == [(0, "page=1"), (2, "page=2"), (3, "page=3"), (5, "page=4")]
    assert document.scanned_pages == [5]


def test_columns_are_not_mixed():
    places = [("a", 0, 0), ("c", 120, 0), ("b", 0, 12), ("d", 120, 12), ("e", 0, 60)]
    blocks = group_into_blocks([Line(text, left, top, left + 100, top + 10) for text, left, top in places])
    assert ["".join(line.text for line in block) for block in blocks] == ["ab", "cd", "e"]


@pytest.fixture
def archive(website):
    english = scan_of(typeset("The medlar harvest was the best that any inter-", "national grower could remember."))
    return website(
        {
            "/": '<a href="/report.pdf">Report</a> <a href="/notice.pdf">Notice</a>',
            "/report.pdf": bound(typeset("Foreword", *PROSE), english, typeset("Appendix")),
            "/notice.pdf": scan_of((SAMPLES / "zh.pdf").read_bytes(), angle=180),
        }
    )


@needs_engine
def test_scans_are_read_after_the_crawl_and_their_text_is_kept(archive, orbweave):
    assert "Scanned PDF pages waiting for OCR: 2." in orbweave.run("crawl", archive.url).stdout
    assert (orbweave.paths("foreword"), orbweave.paths("medlar")) == (["/report.pdf"], [])
    assert "It is only pictures: 1 scanned page that waits for OCR." in orbweave.why(archive.at("/notice.pdf")).message
    with orbweave.store() as store, store.write() as db:
        ocr_queue.take_next(db, time.time())  # by a worker that was then killed

    assert orbweave.run("ocr").stdout == "Read 2 scanned pages.\n"

    def check():
        [report], [notice] = orbweave.search('"any international grower"').hits, orbweave.search("枝条").hits
        assert report.section_url == archive.at("/report.pdf#page=2")
        assert (notice.url, notice.language) == (archive.at("/notice.pdf"), "zh-Hans")
        assert orbweave.json("status")["waiting"]["ocr"] == 0

    check()
    orbweave.run("reindex", "--extract")
    orbweave.crawl(archive, drop=".advert")  # a new option has every page fetched and extracted again
    check()

    archive.pages["/report.pdf"] = bound(typeset("Foreword", *PROSE), typeset(picture=GREY), typeset("Appendix"))
    orbweave.crawl(archive)
    assert (orbweave.paths("medlar"), orbweave.json("status")["waiting"]["ocr"]) == ([], 1)


@needs_engine
def test_the_scheduler_reads_scans_in_the_background(archive, tmp_path):
    orbweave = Installation(tmp_path / "home", ORBWEAVE_SCHEDULE_SECONDS="0.1")
    orbweave.crawl(archive, exclude="/notice.pdf")
    scheduler = orbweave.start("orbweave", "schedule")
    try:
        assert any("Read 1 scanned page." in line for line in scheduler.stderr)
    finally:
        scheduler.send_signal(signal.SIGTERM)
        orbweave.finish(scheduler)
    assert orbweave.paths("medlar") == ["/report.pdf"]


def test_without_the_engine_the_files_and_the_command_are_named(archive, orbweave, monkeypatch):
    orbweave.crawl(archive)
    monkeypatch.setattr(ocr_backlog, "find_spec", lambda name: None)
    with orbweave.store() as store:
        notice, *files = describe_backlogs(store)[:3]
    assert "pip install rapidocr" in notice
    assert [file.strip() for file in files] == [archive.at("/notice.pdf"), archive.at("/report.pdf")]
    assert "pip install rapidocr" in orbweave.why(archive.at("/report.pdf")).advice


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_workers_take_different_pages_and_only_one_stores_each(archive, tmp_path, request, database):
    orbweave = Installation(tmp_path / "home", **(request.getfixturevalue(database) if database == "postgres" else {}))
    orbweave.crawl(archive)
    with orbweave.store() as store, store.write() as db:
        first, second, first_again = (ocr_queue.take_next(db, now) for now in (1, 2, 3))
        assert first == first_again != second
        assert [ocr_queue.finish(db, scan, "text") for scan in (first, first_again)] == [True, False]
        assert not ocr_queue.finish(db, second._replace(file_hash=0), "the text of an older file")
        assert ocr_queue.count(db) == 1
        snapshots.erase(db, [first.page_id, second.page_id])
        assert (ocr_queue.count(db), ocr_queue.known_texts(db, first.page_id)) == (0, {})


def test_a_new_scan_replaces_one_that_was_read_though_it_has_no_text_yet(website, orbweave):
    paths = [f"/{number}.pdf" for number in range(3)]
    site = website({"/": links(*paths)} | {path: typeset("Received", title=path, picture=GREY) for path in paths})
    orbweave.crawl(site)
    with orbweave.store() as store, store.write() as db:
        while scan := ocr_queue.take_next(db, 1):
            [document] = snapshots.documents(db, [scan.page_id]).values()
            text = f"{PROSE[0]} Volume {'xyz'[scan.page_id % 3]}."
            add_page_texts(document, {scan.number: text})
            ocr_queue.finish(db, scan, text)
            ocr_queue.save_document(db, scan.page_id, document)
    site.pages |= {path: typeset("Received", picture=GREY.resize((9, 9))) for path in paths}
    orbweave.crawl(site)
    assert orbweave.json("status")["waiting"]["ocr"] == 3
