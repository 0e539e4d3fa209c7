"""Documents that LibreOffice wrote (see make_samples.py), and media."""

import gzip
import re
import struct
import zipfile
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

import pytest
from PIL import ExifTags, Image, PngImagePlugin

from engine.document import Kind, Link, LinkFlag
from engine.extract import catalogue, formats, interface, links, listing, pool
from engine.extract.files import image, package, pdf
from engine.extract.formats import guess
from tests.extract.make_samples import SAMPLES, WORDS

FILETYPES = ["pdf", "docx", "doc", "odt", "rtf", "epub", "xlsx", "xls", "ods", "pptx", "ppt", "odp"]
UNKNOWN = "application/octet-stream"


def sample(name):
    path = SAMPLES / name
    return path.read_bytes() if path.exists() else gzip.decompress((SAMPLES / f"{name}.gz").read_bytes())


def zipped(parts):
    with zipfile.ZipFile(output := BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return output.getvalue()


@pytest.mark.parametrize("language", WORDS)
@pytest.mark.parametrize("filetype", FILETYPES)
def test_a_document_is_read_with_no_name_or_type_to_go_by(read, filetype, language):
    words = WORDS[language]
    document = read(sample(f"{language}.{filetype}"), UNKNOWN, url="http://site.test/download?id=7")
    assert (document.problem, document.kind, document.filetype) == (None, Kind.DOCUMENT, filetype)
    assert (document.title, document.language[:2]) == (words["title"], language)
    assert words["sentence"] in document.text
    assert re.search(r"\s".join(words["cells"]), document.text)
    if filetype not in ("xls", "ppt"):
        assert [link.url for link in document.links] == ["https://example.org/grafting"]
    # LibreOffice stamps these two with the time of the export.
    if filetype not in ("pdf", "epub"):
        assert datetime.fromtimestamp(document.modified, UTC).date().isoformat() == "2024-03-05"


@pytest.mark.parametrize("filetype", ["docx", "odt", "pptx", "odp"])
def test_headings_bold_type_and_anchor_text(read, filetype):
    document, words = read(sample(f"zh.{filetype}"), UNKNOWN), WORDS["zh"]
    assert (document.headings, document.emphasis) == ([words["heading"]], [words["bold"]])
    assert document.links[0].text == words["anchor"]


def test_a_pdf_has_a_date_and_a_section_for_each_page(read):
    document = read(sample("en.pdf"), "text/html")
    assert (document.content_type, document.sections) == ("application/pdf", [(0, "page=1")])
    assert document.modified > datetime(2024, 1, 1, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("filetype", [one for one in FILETYPES if one != "rtf"])
def test_a_broken_file_keeps_its_name_and_says_why(read, filetype):
    document = read(sample(f"en.{filetype}")[:700], UNKNOWN, url=f"http://site.test/annual%20report.{filetype}")
    assert "damaged" in document.problem
    assert (document.kind, document.title) == (Kind.DOCUMENT, f"annual report.{filetype}")


def test_an_encrypted_file_says_so(read):
    assert "encrypted" in read(sample("encrypted.pdf"), "application/pdf").problem


def test_a_zip_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_BYTES", 2**20)
    bomb = zipped({"word/document.xml": " " * 2**21})
    assert "more than 1 MB" in read(bomb, UNKNOWN, url="http://site.test/a.docx").problem


def test_without_antiword_the_problem_says_what_to_install(read, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt install antiword" in read(sample("en.doc"), "application/msword").problem


def test_markdown(read):
    source = (
        "---\r\ntitle: 果园\r\ndate: 2021-02-03\r\n---\r\n# Pears\n\nSee **this** [guide](guide.md).\n\n|a|b|\n|-|-|\n"
    )
    document = read(source, "text/plain", url="http://site.test/README.md")
    assert (document.filetype, document.title, document.text) == ("md", "果园", "Pears\nSee this guide.\na\nb")
    assert (document.headings, document.modified) == (["Pears"], datetime(2021, 2, 3, tzinfo=UTC).timestamp())
    assert document.links == [Link("http://site.test/guide.md", "guide", LinkFlag.MAIN)]


def test_plain_text(read):
    body = "BM 我们的图书馆每天上午\r\n九点开门。\r\n\r\n<b>See</b> (http://site.test/a).".encode("gbk")
    document = read(body, "text/plain", headers={"content-disposition": "attachment; filename*=UTF-8''%E4%B9%A6.txt"})
    assert document.text == "BM 我们的图书馆每天上午九点开门。\n<b>See</b> (http://site.test/a)."
    assert (document.title, [link.url for link in document.links]) == ("书.txt", ["http://site.test/a"])


def picture(kind, **options):
    Image.effect_noise((600, 300), 60).convert("RGB").save(output := BytesIO(), kind, **options)
    return output.getvalue()


def test_a_picture_gives_its_tags_and_a_thumbnail(read):
    (tags := PngImagePlugin.PngInfo()).add_text("Title", "梨花")
    document = read(picture("PNG", pnginfo=tags), UNKNOWN)
    assert (document.kind, document.filetype, document.title) == (Kind.IMAGE, "png", "梨花")
    assert Image.open(BytesIO(document.thumbnail)).size == (240, 120)


def test_the_beginning_of_a_picture_gives_its_tags(read):
    (exif := Image.Exif())[ExifTags.Base.ImageDescription] = "梨花 in May".encode()
    body = picture("JPEG", exif=exif)
    document = read(body[:4000], "image/jpeg", size=len(body))
    assert (document.text, document.thumbnail, document.problem) == ("梨花 in May", None, None)


def test_svg(read):
    document = read(
        '<svg xmlns="http://www.w3.org/2000/svg"><title>Yield</title><text>1999</text></svg>', "image/svg+xml"
    )
    assert (document.kind, document.title, document.text) == (Kind.IMAGE, "Yield", "1999")


def test_the_beginning_of_an_mp3_gives_its_tags(read):
    frames = b"".join(
        name + struct.pack(">IH", 7, 0) + b"\3" + text.encode()
        for name, text in [(b"TIT2", "梨花"), (b"TPE1", "Chorus")]
    )
    document = read(b"ID3\4\0\0\0\0\0" + bytes([len(frames)]) + frames + bytes(500), "audio/mpeg", size=10**8)
    assert (document.kind, document.title, document.text) == (Kind.AUDIO, "梨花", "Chorus")


def test_the_end_of_an_mp4_gives_its_tags(read):
    def box(name, content):
        return struct.pack(">I", len(content) + 8) + name + content

    title = box(b"ilst", box(b"\xa9nam", box(b"data", struct.pack(">II", 1, 0) + b"Harvest")))
    tail = box(b"moov", box(b"udta", box(b"meta", bytes(4) + title)))
    start = box(b"ftyp", b"isom\0\0\0\0mp42")
    body = start + struct.pack(">I", 10**8) + b"mdat" + bytes(500)
    document = read(body, "video/mp4", size=len(start) + 10**8 + len(tail), tail=bytes(99) + tail)
    assert (document.kind, document.title) == (Kind.VIDEO, "Harvest")


@pytest.mark.parametrize(
    ("name", "content_type", "expected"),
    [
        ("a.pdf", "Text/HTML; charset=utf-8", (Kind.PAGE, "html")),
        ("a", None, (Kind.PAGE, "html")),
        ("A.PDF?v=1", UNKNOWN, (Kind.DOCUMENT, "pdf")),
        ("get.php", UNKNOWN, (Kind.DOCUMENT, "")),
        ("a.jpeg", "", (Kind.IMAGE, "jpg")),
        ("a.avi", "video/x-msvideo", (Kind.VIDEO, "avi")),
        ("map.xml.gz", "application/gzip", (Kind.LISTING, "xml")),
        ("a.zip", "application/zip", (Kind.OTHER, "zip")),
        ("a.js", "text/javascript", (Kind.OTHER, "js")),
    ],
)
def test_guess(name, content_type, expected):
    assert guess(f"http://site.test/{name}", content_type) == expected


@pytest.mark.parametrize(
    ("body", "content_type", "kind"),
    [
        (b"\x01\0\x02" * 50, UNKNOWN, Kind.OTHER),
        (zipped({"a.txt": "a"}), "application/zip", Kind.OTHER),
        ("p {}", "text/css", Kind.OTHER),
        ("<!DOCTYPE html><p>Text", UNKNOWN, Kind.PAGE),
        ("<!DOCTYPE html><p>Sign in first", "application/pdf", Kind.PAGE),
        ('<?xml version="1.0"?><html><p>Text</p></html>', "text/xml", Kind.PAGE),
    ],
    ids=["binary", "zip", "css", "html", "html-as-pdf", "xhtml"],
)
def test_the_bytes_have_the_last_word(read, body, content_type, kind):
    assert read(body, content_type, url="http://site.test/get").kind == kind


def test_the_manual_lists_every_format_and_limit():
    manual = (Path(__file__).parents[2] / "docs/content.md").read_text()
    assert [one.filetype for one in catalogue.BUILT_IN if f"`{one.filetype}`" not in manual] == []
    limits = [
        f"{links.MAX_LINKS:,} links",
        f"{links.MAX_ANCHORS_PER_LINK} distinct texts of {links.MAX_ANCHOR_LENGTH} characters",
        f"{interface.MAX_TEXT_LENGTH:,} characters",
        f"{formats.MAX_TITLE_LENGTH} characters; {formats.MAX_META_LENGTH:,} characters",
        f"{listing.MAX_UNPACKED_BYTES >> 20} MB; {package.MAX_UNPACKED_BYTES >> 20} MB",
        f"{pdf.MAX_PAGES:,} pages",
        f"{image.MAX_PIXELS:,} pixels",
        f"{pool.SECONDS_PER_FILE:g} seconds and {pool.MEMORY_PER_WORKER >> 30} GB",
    ]
    assert [limit for limit in limits if limit not in manual] == []
