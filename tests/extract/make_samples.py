"""Writes the files of samples/ with LibreOffice. Run it by hand: python tests/extract/make_samples.py"""

import gzip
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
# antiword refuses a file with very little text.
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


def convert(folder, target, sources):
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(
        ["soffice", profile, "--headless", "--convert-to", target, "--outdir", SAMPLES, *sources], check=True
    )


def main(folder):
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{urn}"' for name, urn in SPACES.items())
    for family, (extension, targets) in TARGETS.items():
        sources = [folder / f"{language}.{extension}" for language in WORDS]
        for source, words in zip(sources, WORDS.values(), strict=True):
            body = BODIES[family].format(**words)
            source.write_text(FLAT.format(spaces=spaces, family=family, title=words["title"], body=body), "utf-8")
        for target in targets.split():
            convert(folder, target, sources)
    # These hold a preview of half a megabyte.
    for slides in SAMPLES.glob("*.ppt"):
        slides.with_suffix(".ppt.gz").write_bytes(gzip.compress(slides.read_bytes()))
        slides.unlink()
    convert(folder, LOCKED, [shutil.copy(folder / "en.fodt", folder / "encrypted.fodt")])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
