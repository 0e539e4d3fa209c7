"""Writes the files of samples/ with LibreOffice, Chromium and pdfTeX.

Run it by hand: python tests/extract/make_samples.py
"""

import gzip
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"

WORDS = {
    "en": {
        "title": "Orchard handbook",
        "heading": "Pruning in winter",
        "sentence": "Cut the crossing branches of each tree before the buds swell, so that light can reach the fruit.",
        "bold": "sharp secateurs",
        "anchor": "grafting guide",
        "cells": ("quince", "medlar"),
    },
    "zh": {
        "title": "果园手册",
        "heading": "冬季修剪",
        "sentence": "在花芽膨大之前剪去每棵树上交叉的枝条，这样阳光才能照到果实，来年的收成也会更好一些。",
        "bold": "锋利的剪刀",
        "anchor": "嫁接指南",
        "cells": ("山楂", "枇杷"),
    },
}

SPACES = {
    "office": "office:1.0",
    "text": "text:1.0",
    "table": "table:1.0",
    "draw": "drawing:1.0",
    "style": "style:1.0",
    "meta": "meta:1.0",
    "presentation": "presentation:1.0",
    "fo": "xsl-fo-compatible:1.0",
    "svg": "svg-compatible:1.0",
}
XMLNS = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{urn}"' for name, urn in SPACES.items())
FLAT = """<?xml version="1.0" encoding="UTF-8"?>
<office:document {spaces} xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink"
 office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.{family}">
<office:meta><dc:title>{title}</dc:title><meta:creation-date>2024-03-05T10:00:00</meta:creation-date>
<dc:date>2024-03-05T10:00:00</dc:date></office:meta>
<office:styles><style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
 style:default-outline-level="1"/></office:styles>
<office:automatic-styles><style:style style:name="B" style:family="text">
<style:text-properties fo:font-weight="bold" style:font-weight-asian="bold"/></style:style></office:automatic-styles>
<office:body><office:{family}>{body}</office:{family}></office:body></office:document>"""

LINES = [
    "{sentence}",
    '<text:span text:style-name="B">{bold}</text:span>',
    '<text:a xlink:type="simple" xlink:href="https://example.org/grafting">{anchor}</text:a>',
]
PARAGRAPHS = "".join(f"<text:p>{line}</text:p>" for line in LINES[:1] * 11 + LINES)
CELL = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
ROW = "<table:table-row>{}</table:table-row>"
FRUIT = ROW.format(CELL.format("{cells[0]}") + CELL.format("{cells[1]}"))
TABLE = '<table:table table:name="{{heading}}"><table:table-column table:number-columns-repeated="2"/>{}</table:table>'
FRAME = (
    '<draw:frame {} svg:x="1cm" svg:y="{}cm" svg:width="24cm" svg:height="3cm">'
    "<draw:text-box>{}</draw:text-box></draw:frame>"
)
HEADING = '<text:h text:style-name="Heading_20_1" text:outline-level="1">{heading}</text:h>'
SLIDE_TITLE = 'presentation:class="title" presentation:style-name="Default-title"'

BODIES = {
    "text": HEADING + PARAGRAPHS + TABLE.format(FRUIT),
    "spreadsheet": TABLE.format(FRUIT + "".join(ROW.format(CELL.format(line)) for line in LINES)),
    "presentation": '<draw:page draw:name="1">'
    + FRAME.format(SLIDE_TITLE, 1, "<text:p>{heading}</text:p>")
    + FRAME.format("", 5, PARAGRAPHS + "<text:p>{cells[0]}<text:tab/>{cells[1]}</text:p>")
    + "</draw:page>",
}
TARGETS = {
    "text": ("fodt", "pdf docx doc odt rtf epub"),
    "spreadsheet": ("fods", "xlsx xls ods"),
    "presentation": ("fodp", "pptx ppt odp"),
}
LOCKED = (
    'pdf:writer_pdf_Export:{"EncryptFile": {"type": "boolean", "value": "true"},'
    ' "DocumentOpenPassword": {"type": "string", "value": "pear"}}'
)

WORD_FILES = {
    "short": ("", "<text:p>Pears</text:p>"),
    "margins": (
        '<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="page">'
        "<style:header><text:p>Kent growers</text:p></style:header>"
        "<style:footer><text:p>果农协会</text:p></style:footer></style:master-page></office:master-styles>",
        '<text:tracked-changes><text:changed-region text:id="cut"><text:deletion><office:change-info>'
        "<dc:date>2024-03-05T10:00:00</dc:date></office:change-info><text:p>never </text:p></text:deletion>"
        '</text:changed-region></text:tracked-changes><text:p>Pears <text:change text:change-id="cut"/>ripen late.'
        '<text:note text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body>'
        "<text:p>In October</text:p></text:note-body></text:note>"
        "<office:annotation><text:p>Check this</text:p></office:annotation></text:p>",
    ),
}
RIGHT_TO_LEFT = [
    "دليل المستشفى",
    "يفتح المستشفى أبوابه في الساعة 9:30 صباحا، ولا يغلق إلا في الليل.",
    "نستخدم برنامج Open Office في المكتبة العامة منذ 2024.",
    "ספרייה ציבורית פתוחה היום",
    "The words مكتبة عامة mean a public library.",
]
TEX = r"""\nopagenumbers
Le th\'eor\`eme de Poincar\'e est enseign\'e \`a l'\'Ecole, sans fa\c con na\"\i ve.\par
\"Uber G\"odel, Erd\H os, Dvo\v r\'ak und \AA ngstr\"om in der R\'EPUBLIQUE.\par
\bye"""


def convert(folder, target, sources):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", target, "--outdir", SAMPLES, *sources], check=True
    )


def write_every_format(folder):
    for family, (extension, targets) in TARGETS.items():
        sources = [folder / f"{language}.{extension}" for language in WORDS]
        for source, words in zip(sources, WORDS.values(), strict=True):
            body = BODIES[family].format(**words)
            source.write_text(FLAT.format(spaces=XMLNS, family=family, title=words["title"], body=body), "utf-8")
        for target in targets.split():
            convert(folder, target, sources)
    # These hold a preview of half a megabyte.
    for slides in SAMPLES.glob("*.ppt"):
        slides.with_suffix(".ppt.gz").write_bytes(gzip.compress(slides.read_bytes()))
        slides.unlink()
    convert(folder, LOCKED, [shutil.copy(folder / "en.fodt", folder / "encrypted.fodt")])


def write_word_files(folder):
    for name, (master_styles, body) in WORD_FILES.items():
        flat = FLAT.format(spaces=XMLNS, family="text", title="", body=body)
        layout = '<style:page-layout style:name="page"/></office:automatic-styles>'
        (folder / f"{name}.fodt").write_text(flat.replace("</office:automatic-styles>", layout + master_styles))
    convert(folder, "doc", [folder / f"{name}.fodt" for name in WORD_FILES])


def print_with_chromium(folder):
    heading, *lines = RIGHT_TO_LEFT
    body = f"<h1 dir=auto>{heading}</h1>" + "".join(f"<p dir=auto>{line}" for line in lines)
    (page := folder / "page.html").write_text(f"<meta charset=utf-8><body style='font-family:DejaVu Sans'>{body}")
    flags = ["--headless", "--disable-background-networking", "--no-pdf-header-footer", f"--user-data-dir={folder}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    subprocess.run(["chromium", *flags, f"--print-to-pdf={SAMPLES / 'chromium.pdf'}", page], check=True)


def typeset_with_tex(folder):
    (folder / "tex.tex").write_text(TEX)
    subprocess.run(["pdftex", "-interaction=batchmode", "tex.tex"], cwd=folder, check=True)
    shutil.copy(folder / "tex.pdf", SAMPLES)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for write in (write_every_format, write_word_files, print_with_chromium, typeset_with_tex):
            write(Path(scratch))
