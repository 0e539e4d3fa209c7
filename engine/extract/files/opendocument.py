"""OpenDocument texts, spreadsheets, presentations and drawings."""

import re
from collections.abc import Iterator

from lxml import etree

from engine.document import Document, Resource
from engine.extract.files.draft import Draft
from engine.extract.files.zip_package import Package, attributes, describe, local_name
from engine.extract.interface import ENCRYPTED, Unreadable

_PARAGRAPHS = ("{*}p", "{*}h")
_EMBEDDED_OBJECT = re.compile(r".+/content\.xml")  # a chart, or a sheet within a text


def read(resource: Resource) -> Document:
    package, draft = Package(resource.body), Draft(resource.url)
    if package.optional_xml("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise Unreadable(ENCRYPTED)
    describe(draft.document, package.optional_xml("meta.xml"))
    content = package.xml("content.xml")
    etree.strip_elements(content, "{*}tracked-changes", "{*}annotation", "{*}note-citation", with_tail=False)
    bold = _bold_styles(content)
    for paragraph in content.iter(*_PARAGRAPHS):
        draft.write(_text(paragraph), heading=_heading_level(paragraph))
    for name in filter(_EMBEDDED_OBJECT.fullmatch, package.names):
        for paragraph in package.xml(name).iter(*_PARAGRAPHS):
            draft.write(_text(paragraph))
    # The headers and footers of slides and sheets are mostly placeholders, such as "Page 1".
    if content.find("{*}body/{*}text") is not None:
        for paragraph in package.optional_xml("styles.xml").iterfind("{*}master-styles//{*}p"):
            draft.write(_text(paragraph))
    for span in content.iter("{*}span", "{*}p"):
        if attributes(span).get("style-name") in bold:
            draft.emphasise(_text(span))
    for link in content.iter("{*}a"):
        # A relative link starts from inside the zip, as if the file were a folder.
        draft.link(attributes(link).get("href", "").removeprefix("../"), _text(link))
    return draft.finish()


def _heading_level(paragraph: etree._Element) -> int:
    """A paragraph's heading level, or 0 if it is no heading. The title of a slide has level 1."""
    if local_name(paragraph) == "h":
        level = attributes(paragraph).get("outline-level", "")
        return int(level) if level.isdecimal() else 1
    return int(attributes(paragraph.find("../..")).get("class") == "title")


def _bold_styles(content: etree._Element) -> set[str | None]:
    properties = (one for one in content.iter("{*}text-properties") if attributes(one).get("font-weight") == "bold")
    return {"Strong_20_Emphasis", "Emphasis", *(attributes(one.getparent()).get("name", "") for one in properties)}


def _text(element: etree._Element) -> str:
    return "".join(_pieces(element))


def _pieces(element: etree._Element) -> Iterator[str]:
    """The element's text, without that of the notes and frames in it, whose paragraphs are written separately."""
    yield element.text or ""
    for child in element:
        if local_name(child) in ("s", "tab", "line-break", "note", "frame", "p", "h"):
            yield " "
        else:
            yield from _pieces(child)
        yield child.tail or ""
