"""The blocks of any stored resource, whatever its format."""

import csv
import io
import re
from collections.abc import Iterator
from html import escape

from engine.document import Document, Resource
from engine.extract.files.plain import markdown_as_html, separator_of
from engine.extract.html.parsing import is_modest
from engine.extract.markdown.blocks import Block, BlockRole
from engine.extract.markdown.html_blocks import html_blocks
from engine.extract.strings import decode, squeeze

_LAID_OUT = re.compile(r"^(?:\t|  )|\S(?:\t|   )", re.MULTILINE)


def page_blocks(resource: Resource, document: Document) -> list[Block]:
    """A page's blocks: from its original bytes if they have more structure than the extracted text, else from that
    text.
    """
    if document.problem or document.filetype not in ("html", "md", "csv", "txt") or not is_modest(resource.body):
        return text_blocks(document)
    text = decode(resource)[1]
    if document.filetype == "html":
        return html_blocks(resource, text)
    if document.filetype == "txt":
        return list(_plain_blocks(text))
    markup = markdown_as_html(text) if document.filetype == "md" else _table_as_html(text)
    return html_blocks(Resource(resource.url, b""), markup)


def text_blocks(document: Document) -> list[Block]:
    levels, fragments = {line: level for line, level, _ in document.outline}, dict(document.sections)
    return [
        Block(
            BlockRole.HEADING if at in levels else BlockRole.PARAGRAPH,
            line,
            level=levels.get(at, 0),
            fragment=fragments.get(at),
        )
        for at, line in enumerate(document.text.split("\n"))
        if line
    ]


def _plain_blocks(text: str) -> Iterator[Block]:
    """Split plain text into blocks. A paragraph that is indented, or has columns, keeps its lines as a code block."""
    for paragraph in re.split(r"\n(?:[ \t]*\n)+", "\n".join(text.splitlines())):
        if _LAID_OUT.search(paragraph) and paragraph.strip():
            yield Block(BlockRole.CODE, paragraph.strip("\n").rstrip())
        elif line := squeeze(paragraph):
            yield Block(BlockRole.PARAGRAPH, line)


def _table_as_html(text: str) -> str:
    rows = csv.reader(io.StringIO(text, newline=None), delimiter=separator_of(text))
    cells = ("".join(f"<{'td' if at else 'th'}>{escape(cell)}" for cell in row) for at, row in enumerate(rows))
    return "<table>" + "".join(f"<tr>{row}" for row in cells)
