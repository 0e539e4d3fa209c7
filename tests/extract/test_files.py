"""Documents that LibreOffice wrote (see make_samples.py), and media."""

import gzip
import random
import re
import struct
import zipfile
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path

import pytest
from PIL import ExifTags, Image, PngImagePlugin

from engine.document import Kind, Link, LinkFlag, Resource
from engine.extract import extraction, format_registry, interface, links, pool, sitemaps_and_feeds
from engine.extract.extraction import guess
from engine.extract.files import image, pdf_text, zip_package
from tests.extract.make_samples import RIGHT_TO_LEFT, SAMPLES, WORDS
from tests.extract.pdfs import typeset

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
    if filetype != "xls":
        assert [link.url for link in document.links] == ["https://example.org/grafting"]
    # LibreOffice stamps these two with the time of the export.
    if filetype not in ("pdf", "epub"):
        assert datetime.fromtimestamp(document.modified, UTC).date().isoformat() == "2024-03-05"


@pytest.mark.parametrize("filetype", ["docx", "odt", "pptx", "odp"])
def test_headings_bold_type_and_anchor_text(read, filetype):
    document, words = read(sample(f"zh.{filetype}"), UNKNOWN), WORDS["zh"]
    assert (document.headings, document.emphasis) == ([words["heading"]], [words["bold"]])
    assert document.outline == [(0, 1, words["heading"])]
    assert document.links[0].text == words["anchor"]


def test_a_pdf_has_a_date_and_a_section_for_each_page(read):
    document = read(sample("en.pdf"), "text/html")
    assert (document.content_type, document.sections) == ("application/pdf", [(0, "page=1")])
    assert document.modified > datetime(2024, 1, 1, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("junk", ["", "untitled", "(anonymous)", "Microsoft Word - x.doc", "Slide 1", "print.html"])
def test_a_pdf_with_no_title_of_its_own_takes_its_largest_type(read, junk):
    body = typeset("Page 1", (16, "Pears of"), (16, "the north"), "They ripen late, and keep until March.", title=junk)
    assert read(body, "application/pdf").title == "Pears of the north"
    assert read(typeset("All alike", title=junk), UNKNOWN, url="http://site.test/a.pdf").title == "a.pdf"


@pytest.mark.parametrize("title", ["Microsoft Azure - Getting started", "Node.js", "Unknown pleasures", "Book of 1984"])
def test_a_real_title_is_kept(read, title):
    assert read(typeset((20, "Contents"), "Text", title=title), "application/pdf").title == title


def test_the_end_of_a_line_breaks_no_word_phrase_or_url_in_a_narrow_column(read):
    lines = [
        "In the long run a term of grace is",
        "granted to every inter-",
        "national grower with a long-",
        "term plan against COVID-",
        "19, as at http://site.test/plans/",
        "north/pears.html and elsewhere.",
    ]
    document = read(typeset(*lines), "application/pdf")
    assert "is granted to every international grower with a long-term plan against COVID-19" in document.text
    assert [link.url for link in document.links] == ["http://site.test/plans/north/pears.html"]
    assert list(pdf_text.join_broken_words(["platy\u2010\r\npus"])) == ["platypus"]


def test_the_accents_that_tex_draws_apart_join_their_letters(read):
    assert read(sample("tex.pdf"), UNKNOWN).text.splitlines() == [
        "Le théorème de Poincaré est enseigné à l’École, sans façon naïve.",
        "Über Gödel, Erdős, Dvořák und Ångström in der RÉPUBLIQUE.",
    ]


def test_an_accent_beside_a_letter_stays_as_it_is(read):
    assert read(typeset(r"it\302s \301all\301"), UNKNOWN).text == "it´s `all`"


def test_right_to_left_text_that_chromium_printed_is_in_reading_order(read):
    document = read(sample("chromium.pdf"), UNKNOWN)
    assert (document.title, document.text.split()) == (RIGHT_TO_LEFT[0], " ".join(RIGHT_TO_LEFT).split())


def test_what_was_entered_into_a_pdf_form_is_read_as_it_is_shown(read):
    fields = [
        "/Subtype/Widget/FT/Tx/T(name)/V(Hargreave)",
        f"/Subtype/Widget/FT/Tx/T(town)/V<FEFF{'杭州'.encode('utf-16-be').hex()}>",
        "/Subtype/Widget/FT/Ch/Ff 131072/T(fruit)/Opt[[(1)(quince)][(2)(medlar)]]/V(2)",
        "/Subtype/Widget/FT/Tx/Ff 8192/T(password)/V(secret)",
        "/Subtype/Widget/FT/Tx/F 2/T(hidden)/V(secret)",
        "/Subtype/Widget/FT/Btn/T(agreed)/V/Off",
        "/Subtype/FreeText/Contents(Approved)",
    ]
    document = read(typeset("Application", annotations=fields), UNKNOWN)
    assert document.text.splitlines() == ["Application", "Hargreave", "杭州", "medlar", "Approved"]


def test_a_title_that_is_only_in_xmp(read):
    xmp = (
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        '<rdf:Description rdf:about=""><dc:title><rdf:Alt><rdf:li xml:lang="x-default">Pears &amp; 梨</rdf:li>'
        "</rdf:Alt></dc:title></rdf:Description></rdf:RDF>"
    )
    assert read(typeset("Text", title="untitled", xmp=xmp), UNKNOWN).title == "Pears & 梨"
    assert read(typeset("Text", xmp=xmp[:99]), UNKNOWN).text == "Text"


def test_a_doc_is_read_however_short_and_with_its_margins(read):
    assert read(sample("short.doc"), UNKNOWN).text == "Pears"
    # The sample also holds a tracked deletion and a reviewer's comment.
    lines = ["Pears ripen late.", "In October", "Kent growers", "果农协会"]
    assert read(sample("margins.doc"), UNKNOWN).text.splitlines() == lines


WEB_ARCHIVE = """MIME-Version: 1.0
Content-Type: multipart/related; boundary=part

--part
Content-Type: text/html; charset=utf-8
Content-Transfer-Encoding: quoted-printable

<p>Caf=C3=A9 <a href=3D"/menu">me=
nu</a>
--part--
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chunk.html", "<p>Café <b>menu</b>"),
        ("chunk.dat", "<html><p>Café menu"),
        ("chunk.mht", WEB_ARCHIVE),
        ("chunk.rtf", r"{\rtf1\ansi Caf\'e9 menu}"),
        ("chunk.txt", "Café menu"),
        ("chunk.docx", zipped({"word/document.xml": "<body><p><t>Café menu</t></p></body>"})),
    ],
    ids=["html", "unnamed", "mht", "rtf", "txt", "docx"],
)
def test_a_file_embedded_in_a_docx_is_read_in_its_place(read, name, content):
    parts = {
        "word/document.xml": '<body><p><t>Before</t></p><altChunk id="a"/><p><t>After</t></p></body>',
        "word/_rels/document.xml.rels": f'<all><one Id="a" Type="relationships/aFChunk" Target="/word/{name}"/></all>',
        f"word/{name}": content,
    }
    assert read(altered("en.docx", parts), UNKNOWN).text.splitlines() == ["Before", "Café menu", "After"]


def test_a_web_archive_is_read_even_when_it_is_called_a_word_file(read):
    document = read(WEB_ARCHIVE, "application/msword", url="http://site.test/export.doc")
    assert (document.filetype, document.text) == ("mht", "Café menu")
    assert [link.url for link in document.links] == ["http://site.test/menu"]


def test_the_chart_in_an_opendocument_file_is_read(read):
    assert read(altered("en.odt", {"Object 1/content.xml": "<a><p>Yield</p></a>"}), UNKNOWN).text.endswith("\nYield")


def altered(name, more):
    """A sample with these parts added or replaced, and all in reverse order."""
    with zipfile.ZipFile(BytesIO(sample(name))) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()} | more
    return zipped({"padding": random.Random(0).randbytes(9000), **dict(reversed(parts.items()))})


@pytest.mark.parametrize(
    ("filetype", "part"),
    [("docx", "word/diagrams/data1.xml"), ("pptx", "ppt/charts/chart1.xml"), ("xlsx", "xl/drawings/drawing1.xml")],
)
def test_charts_and_text_boxes_are_read_in_a_download_of_any_layout(read, filetype, part):
    drawing = "<a><p><r><t>Yield</t></r></p><strCache><pt><v>Kent</v></pt></strCache></a>"
    document = read(altered(f"en.{filetype}", {part: drawing}), UNKNOWN, url="http://site.test/get?id=3")
    assert (document.filetype, document.text.splitlines()[-2:]) == (filetype, ["Yield", "Kent"])


@pytest.mark.parametrize(
    ("filetype", "title"), [("docx", WORDS["zh"]["heading"]), ("pptx", WORDS["zh"]["heading"]), ("xlsx", "a.xlsx")]
)
def test_an_opening_heading_replaces_a_placeholder_title(read, filetype, title):
    body = altered(f"zh.{filetype}", {"docProps/core.xml": "<a><title>PowerPoint 演示文稿</title></a>"})
    assert read(body, UNKNOWN, url=f"http://site.test/a.{filetype}").title == title


def test_headers_footnotes_and_text_boxes(read):
    rtf = r"{\rtf1{\header top\par}body{\*\footnote note}{\shp{\*\shpinst{\sp{\sn fill}{\sv 1}}{\shptxt box}}}}"
    assert read(rtf, "application/rtf").text.split() == ["top", "body", "note", "box"]
    styles = "<a><master-styles><master-page><footer><p>Kent</p></footer></master-page></master-styles></a>"
    assert read(altered("en.odt", {"styles.xml": styles}), UNKNOWN).text.endswith("\nKent")


@pytest.mark.parametrize("content_type", ["text/csv", "application/vnd.ms-excel"])
def test_a_url_in_csv_ends_with_its_cell(read, content_type):
    rows = 'pear,http://site.test/a,3\r\nplum,"http://site.test/b,c",4'
    document = read(rows, content_type, url="http://site.test/a.csv")
    assert (document.filetype, document.text.splitlines()[0]) == ("csv", "pear http://site.test/a 3")
    assert [link.url for link in document.links] == ["http://site.test/a", "http://site.test/b,c"]


def test_a_download_with_a_title_keeps_the_name_that_it_is_saved_under(read):
    headers = {"content-disposition": "attachment; filename*=UTF-8''%E5%B9%B4%E6%8A%A5.pdf; filename=__.pdf"}
    document = read(sample("en.pdf"), UNKNOWN, headers=headers)
    assert (document.title, document.keywords) == (WORDS["en"]["title"], "年报.pdf")


def test_a_download_that_is_too_large_to_tell_is_not_called_text():
    document = extraction.unread(Resource("http://site.test/get?id=3", b"", {"content-type": UNKNOWN}), "too large")
    assert (document.kind, document.filetype, document.content_type) == (Kind.DOCUMENT, "", UNKNOWN)


@pytest.mark.parametrize("filetype", [one for one in FILETYPES if one != "rtf"])
def test_a_broken_file_keeps_its_name_and_says_why(read, filetype):
    document = read(sample(f"en.{filetype}")[:700], UNKNOWN, url=f"http://site.test/annual%20report.{filetype}")
    assert "damaged" in document.problem
    assert (document.kind, document.title) == (Kind.DOCUMENT, f"annual report.{filetype}")


def test_an_encrypted_file_says_so(read):
    assert "encrypted" in read(sample("encrypted.pdf"), "application/pdf").problem


def test_a_zip_bomb_is_refused(read, monkeypatch):
    monkeypatch.setattr(zip_package, "MAX_UNPACKED_BYTES", 2**20)
    bomb = zipped({"word/document.xml": " " * 2**21})
    assert "more than 1 MB" in read(bomb, UNKNOWN, url="http://site.test/a.docx").problem


def test_markdown(read):
    source = (
        "---\r\ntitle: 果园\r\ndate: 2021-02-03\r\n---\r\n# Pears\n\nSee **this** [guide](guide.md).\n\n|a|b|\n|-|-|\n"
    )
    document = read(source, "text/plain", url="http://site.test/README.md")
    assert (document.filetype, document.title, document.text) == ("md", "果园", "Pears\nSee this guide.\na\nb")
    assert (document.headings, document.modified) == (["Pears"], datetime(2021, 2, 3, tzinfo=UTC).timestamp())
    assert document.links == [Link("http://site.test/guide.md", "guide", LinkFlag.MAIN)]


def test_markdown_with_toml_front_matter(read):
    document = read('+++\ntitle = "Pears"\n+++\nThey ripen late.', "text/markdown")
    assert (document.title, document.text) == ("Pears", "They ripen late.")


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


def test_a_tiff_gives_its_tags(read):
    assert read(picture("TIFF", description="Pear blossom"), "image/tiff").text == "Pear blossom"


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


def test_the_tags_of_webm_and_quicktime(read):
    def element(name, content):
        return bytes.fromhex(name) + bytes([0x80 + len(content)]) + content

    tag = element("67c8", element("45a3", b"ARTIST") + element("4487", b"Chorus"))
    segment = element("1549a966", element("7ba9", "梨花".encode())) + element("1254c367", element("7373", tag))
    webm = element("1a45dfa3", element("4282", b"webm")) + element("18538067", segment)
    document = read(webm + b"\x1f\x43", "video/webm", size=10**8)
    assert (document.title, document.text) == ("梨花", "Chorus")

    tail = struct.pack(">I4sHH", 19, b"\xa9nam", 7, 0) + b"Harvest"
    assert read(b"\0\0\0\x0cftypqt  ", "video/quicktime", size=10**8, tail=tail).title == "Harvest"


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
        ("<table><tr><td>Pears</table>", "application/vnd.ms-excel", Kind.PAGE),
        ("Pears".encode("utf-16"), UNKNOWN, Kind.DOCUMENT),
        ('<?xml version="1.0"?><project><name>Pears</name></project>', "text/xml", Kind.OTHER),
        ('<?xml version="1.0"?><rdf:RDF xmlns:rdf="urn:r"></rdf:RDF>', "text/xml", Kind.LISTING),
        (sample("en.docx")[:4000], UNKNOWN, Kind.DOCUMENT),
    ],
    ids=["binary", "zip", "css", "html", "html-as-pdf", "xhtml", "html-as-xls", "utf-16", "xml", "rss-1", "cut-short"],
)
def test_the_bytes_have_the_last_word(read, body, content_type, kind):
    assert read(body, content_type, url="http://site.test/get").kind == kind


def test_the_manual_lists_every_format_and_limit():
    manual = (Path(__file__).parents[2] / "docs/content.md").read_text()
    assert [one.filetype for one in format_registry.BUILT_IN if f"`{one.filetype}`" not in manual] == []
    limits = [
        f"{links.MAX_LINKS:,} links",
        f"{links.MAX_ANCHORS_PER_LINK} distinct texts of {links.MAX_ANCHOR_LENGTH} characters",
        f"{interface.MAX_TEXT_LENGTH:,} characters",
        f"{extraction.MAX_TITLE_LENGTH} characters; {extraction.MAX_META_LENGTH:,} characters",
        f"{sitemaps_and_feeds.MAX_UNPACKED_BYTES >> 20} MB; {zip_package.MAX_UNPACKED_BYTES >> 20} MB",
        f"{image.MAX_PIXELS:,} pixels",
        f"{pool.SECONDS_PER_FILE:g} seconds and {pool.MEMORY_PER_WORKER >> 30} GB",
    ]
    assert [limit for limit in limits if limit not in manual] == []
