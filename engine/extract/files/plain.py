"""Plain text, CSV and Markdown."""

import csv
import io
import re
import sys
from dataclasses import replace

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files.draft import Draft
from engine.extract.strings import decode

# YAML between ---, or TOML between +++.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t\r]*\n(\w+ ?[:=].*?)\n\1[ \t\r]*\n", re.DOTALL)
_FIELD = re.compile(r"^(\w+) ?[:=][ \t]*(.*)", re.MULTILINE)

csv.field_size_limit(sys.maxsize)  # A stray quotation mark makes one cell of all that follows.


def read_text(resource: Resource) -> Document:
    draft = Draft(resource.url)
    draft.document.encoding, text = decode(resource)
    draft.write_paragraphs(text)
    return draft.finish()


def read_table(resource: Resource) -> Document:
    """Read a CSV file, with a line for each row. Cells are joined by spaces, so that a URL ends with its cell."""
    draft = Draft(resource.url)
    draft.document.encoding, text = decode(resource)
    for row in csv.reader(io.StringIO(text, newline=None), delimiter=separator_of(text)):
        if draft.full:
            break
        draft.write(" ".join(row))
    return draft.finish()


def separator_of(table: str) -> str:
    return max(",;\t", key=table[:2000].count)


def markdown_as_html(text: str) -> str:
    """Convert Markdown to HTML, leaving out its front matter."""
    from markdown_it import MarkdownIt

    front = _FRONT_MATTER.match(text)
    return str(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text[front.end() if front else 0 :]))


def read_markdown(resource: Resource) -> Document:
    from engine.extract.html.page import read_markup

    encoding, text = decode(resource)
    front = _FRONT_MATTER.match(text)
    fields = {name.lower(): value.strip("'\" \r") for name, value in _FIELD.findall(front[2] if front else "")}
    document = read_markup(resource.url, markdown_as_html(text))
    return replace(
        document,
        encoding=encoding,
        title=fields.get("title") or document.title,
        description=fields.get("description", ""),
        modified=parse_date(fields.get("lastmod") or fields.get("updated") or fields.get("date")),
    )
