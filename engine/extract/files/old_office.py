"""Word, Excel and PowerPoint files from before 2007."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO

from olefile import OleFileIO

from engine.document import Document, Resource
from engine.extract.dates import parse_date
from engine.extract.files import word_binary
from engine.extract.files.draft import FIELD_LINK, Draft
from engine.extract.files.office import write_cells
from engine.extract.interface import ENCRYPTED, Unreadable

_INNERMOST_FIELD = re.compile("\x13(?P<code>[^\x13\x14\x15]*)(?:\x14(?P<shown>[^\x13\x15]*))?\x15")
# Word's codes for the end of a cell, a hyphen that doesn't break, and an optional hyphen.
_WORD_CHARACTERS = str.maketrans({"\x07": " ", "\x1e": "-", "\x1f": None})

# From [MS-PPT].
_RECORD = struct.Struct("<HHI")
_TEXT_RECORDS = {0x0FA0: "utf-16-le", 0x0FA8: "latin-1"}
_MASTER_RECORD, _STRING_RECORD = 0x03F8, 0x0FBA


def read_word(resource: Resource) -> Document:
    container, draft = _open(resource)
    text = _replace_fields(draft, word_binary.read_text(container, _codec(container)))
    # A cell ends with U+0007, and a row with one more.
    for line in re.split("[\r\f\x0e]|\x07{2,}", text):
        draft.write(line.translate(_WORD_CHARACTERS))
    return draft.finish()


def read_workbook(resource: Resource) -> Document:
    _, draft = _open(resource)
    write_cells(draft, resource.body)
    return draft.finish()


def read_slides(resource: Resource) -> Document:
    container, draft = _open(resource)
    if container.exists("EncryptedSummary"):
        raise Unreadable(ENCRYPTED)
    for kind, content in _slide_records(container.openstream("PowerPoint Document").read()):
        if kind in _TEXT_RECORDS:
            for line in content.decode(_TEXT_RECORDS[kind], "replace").split("\r"):
                draft.write(line)
        elif kind == _STRING_RECORD and "://" in (address := content.decode("utf-16-le", "replace")):
            draft.link(address)
    return draft.finish()


def _open(resource: Resource) -> tuple[OleFileIO, Draft]:
    container, draft = OleFileIO(BytesIO(resource.body)), Draft(resource.url)
    summary = container.get_metadata()
    if isinstance(summary.title, bytes):
        draft.document.title = summary.title.decode(_codec(container), "replace")
    draft.document.modified = parse_date(str(summary.last_saved_time))
    return container, draft


def _codec(container: OleFileIO) -> str:
    # The number is stored signed, which makes that of UTF-8 negative.
    code_page = (container.get_metadata().codepage or 0) & 0xFFFF
    return {0: "cp1252", 1200: "utf-16-le", 10000: "mac_roman", 10008: "gbk"}.get(code_page, f"cp{code_page}")


def _replace_fields(draft: Draft, text: str) -> str:
    """Replace each of Word's fields by the text that it shows, and give the links among them to the draft."""

    def shown_text(field: re.Match[str]) -> str:
        for href in FIELD_LINK.findall(field["code"]):
            draft.link(href, field["shown"] or "")
        return field["shown"] or ""

    while _INNERMOST_FIELD.search(text):
        text = _INNERMOST_FIELD.sub(shown_text, text)
    return text


def _slide_records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    """The type and content of each record that holds no others."""
    at = 0
    while at + _RECORD.size <= len(stream):
        version, kind, length = _RECORD.unpack_from(stream, at)
        at += _RECORD.size
        # A container's records follow its header. Those of a master slide are only placeholders.
        if version & 0xF != 0xF or kind == _MASTER_RECORD:
            yield kind, stream[at : at + length]
            at += length
