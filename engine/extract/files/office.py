"""Word, PowerPoint and Excel files since 2007."""

import posixpath
import re
from io import BytesIO
from urllib.parse import unquote

from lxml import etree

from engine.document import Document, Resource
from engine.extract.extraction import extract
from engine.extract.files.draft import FIELD_LINK, Draft
from engine.extract.files.zip_package import Package, attributes, describe, local_name
from engine.extract.interface import ENCRYPTED, Unreadable

_WORD_PARTS = re.compile(r"word/(document|footnotes|endnotes|header|footer)(\d*)\.xml")
_SLIDE_PARTS = re.compile(r"ppt/\w+/(slide|notesSlide)(\d+)\.xml")
_HEADING_STYLE = re.compile(r"heading ?(\d)|title", re.IGNORECASE)
# Charts, SmartArt, and the text boxes of a workbook.
_DRAWN_PARTS = re.compile(r"\w+/(charts/chart|diagrams/data|drawings/drawing)\d*\.xml")


def read_word(resource: Resource) -> Document:
    package, draft = _open(resource)
    # Styles have ids in the author's language, and English names.
    heading_levels = {
        attributes(style).get("styleId", ""): int(named[1] or 1)
        for style in package.optional_xml("word/styles.xml").iterfind("{*}style")
        if (named := _HEADING_STYLE.fullmatch(_value(style, "{*}name")))
    }
    parts = sorted(filter(_WORD_PARTS.fullmatch, package.names))
    if not parts:
        raise ValueError("no word/document.xml")
    for name in parts:
        targets, embedded = _link_targets(package, name), _relations(package, name, "aFChunk")
        for block in _paragraphs(package.xml(name), "{*}altChunk"):
            if local_name(block) == "altChunk":
                _write_embedded(draft, package, embedded.get(attributes(block).get("id", ""), ""), resource.url)
            else:
                _write(draft, block, targets, heading_levels.get(_value(block, "{*}pPr/{*}pStyle"), 0))
    _write_drawings(draft, package)
    return draft.finish()


def read_slides(resource: Resource) -> Document:
    package, draft = _open(resource)
    parts = filter(None, map(_SLIDE_PARTS.fullmatch, package.names))
    for part in sorted(parts, key=lambda part: (int(part[2]), part[1] != "slide")):
        targets = _link_targets(package, part[0])
        for paragraph in _paragraphs(package.xml(part[0])):
            place = paragraph.find("../../{*}nvSpPr/{*}nvPr/{*}ph")
            _write(draft, paragraph, targets, place is not None and place.get("type") in ("title", "ctrTitle"))
    _write_drawings(draft, package)
    return draft.finish()


def read_workbook(resource: Resource) -> Document:
    package, draft = _open(resource)
    write_cells(draft, resource.body)
    for name in package.names:
        if name.startswith("xl/worksheets/"):
            for target in _link_targets(package, name).values():
                draft.link(target)
    _write_drawings(draft, package)
    return draft.finish()


def write_cells(draft: Draft, body: bytes) -> None:
    """Each sheet's name as a heading, and then a line for each row."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

    try:
        workbook = CalamineWorkbook.from_filelike(BytesIO(body))
        for sheet in workbook.sheets_metadata:
            if sheet.typ == SheetTypeEnum.WorkSheet and not draft.full:
                rows = workbook.get_sheet_by_name(sheet.name)
                if rows.height:
                    draft.write(sheet.name, heading=1)
                    for row in rows.iter_rows():
                        draft.write(" ".join(f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row))
    except PasswordError:
        raise Unreadable(ENCRYPTED) from None
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise Unreadable("A sheet spans too many cells. Delete those that lie far from the rest.") from None
        raise
    draft.opening_heading = ""  # "Sheet1" says less than the name of the file


def _write_embedded(draft: Draft, package: Package, target: str, url: str) -> None:
    """Add the text of an embedded file (an altChunk) to the draft.

    That is a whole file, often HTML or RTF, which Word converts and shows in its place.
    """
    name = posixpath.normpath(posixpath.join("/word", unquote(target))).lstrip("/")
    if name not in package.names:
        draft.document.omissions.append("A file that it embeds is missing.")
        return
    headers = {"content-disposition": f'inline; filename="{posixpath.basename(name)}"'}
    part = extract(Resource(url, package.read(name), headers))
    draft.include(part)
    if part.problem:
        draft.document.omissions.append(f"A file that it embeds was not read. {part.problem}")


def _write_drawings(draft: Draft, package: Package) -> None:
    for name in sorted(filter(_DRAWN_PARTS.fullmatch, package.names)):
        drawing, targets = package.xml(name), _link_targets(package, name)
        for paragraph in _paragraphs(drawing):
            _write(draft, paragraph, targets, heading=0)
        labels = drawing.iterfind(".//{*}strCache/{*}pt/{*}v")
        draft.write(" ".join(dict.fromkeys(label.text or "" for label in labels)))


def _open(resource: Resource) -> tuple[Package, Draft]:
    package, draft = Package(resource.body), Draft(resource.url)
    describe(draft.document, package.optional_xml("docProps/core.xml"))
    return package, draft


def _link_targets(package: Package, part: str) -> dict[str, str]:
    return _relations(package, part, "hyperlink")


def _relations(package: Package, part: str, kind: str) -> dict[str, str]:
    """The targets of one kind that a part refers to, by the ids that it uses for them."""
    folder, _, name = part.rpartition("/")
    relations = package.optional_xml(f"{folder}/_rels/{name}.rels")
    return {one.get("Id"): one.get("Target", "") for one in relations if one.get("Type", "").endswith(f"/{kind}")}


def _paragraphs(root: etree._Element, *other_tags: str) -> list[etree._Element]:
    """All paragraphs, also within tables and text boxes, and any elements with the other tags, in reading order."""
    # A Fallback repeats a text box for old programs, and an rt is the pronunciation above a word.
    etree.strip_elements(root, "{*}Fallback", "{*}rt")
    return list(root.iter("{*}p", *other_tags))


def _write(draft: Draft, paragraph: etree._Element, targets: dict[str, str], heading: int) -> None:
    # The paragraphs of a text box within it are written separately.
    etree.strip_elements(paragraph, "{*}txbxContent")
    draft.write(_text(paragraph), heading=heading)
    draft.emphasise(" ".join("".join(_text(run) if _is_bold(run) else " " for run in paragraph.iter("{*}r")).split()))
    for link in paragraph.iter("{*}hyperlink", "{*}hlinkClick"):
        holder = link if local_name(link) == "hyperlink" else link.find("../..")
        draft.link(targets.get(attributes(link).get("id", ""), ""), _text(holder))
    for href in FIELD_LINK.findall("".join(code.text or "" for code in paragraph.iter("{*}instrText"))):
        draft.link(href)


def _text(element: etree._Element) -> str:
    pieces = element.iter("{*}t", "{*}tab", "{*}br", "{*}cr", "{*}noBreakHyphen")
    return "".join({"t": piece.text or "", "noBreakHyphen": "-"}.get(local_name(piece), " ") for piece in pieces)


def _is_bold(run: etree._Element) -> bool:
    in_word = run.find("{*}rPr/{*}b") is not None and _value(run, "{*}rPr/{*}b") not in ("0", "false")
    return in_word or run.find("{*}rPr[@b='1']") is not None


def _value(element: etree._Element, path: str) -> str:
    found = element.find(path)
    return "" if found is None else attributes(found).get("val", "")
