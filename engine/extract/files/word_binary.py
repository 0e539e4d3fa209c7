"""The text of a Word file from before 2007. Offsets and names are those of Microsoft's specification, [MS-DOC]."""

import struct
from collections.abc import Iterator
from itertools import pairwise

from olefile import OleFileIO

from engine.extract.interface import ENCRYPTED, Unreadable

_WORD_6_VERSIONS = range(101, 106)  # Word 6 and Word 95
# Flags of the file information block (FIB), with which the stream "WordDocument" begins.
_FAST_SAVED, _ENCRYPTED, _USES_SECOND_TABLE = 0x0004, 0x0100, 0x0200
# Offsets in the FIB.
_TEXT_BOUNDS, _STORY_LENGTHS, _FORMAT_PAGES, _WORD_6_PIECE_TABLE, _PIECE_TABLE = 0x18, 0x4C, 0xFA, 0x160, 0x1A2

_ONE_BYTE_TEXT = 1 << 30  # fCompressed
_PAGE_SIZE = 512
_MARKED_DELETED = 0x0800  # sprmCFRMarkDel
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)  # by a property's top three bits; None where a length byte says


def read_text(container: OleFileIO, codec: str) -> str:
    """The body, footnotes, headers, footers and text boxes, with Word's control characters still in them.

    Reviewers' comments and tracked deletions are left out. `codec` is for files from before Word used Unicode.
    """
    stream = bytearray(container.openstream("WordDocument").read())
    version, flags = struct.unpack_from("<2xH6xH", stream)
    if flags & _ENCRYPTED:
        raise Unreadable(ENCRYPTED)
    if version in _WORD_6_VERSIONS:
        return _word_6_text(stream, bool(flags & _FAST_SAVED)).decode(codec, "replace")
    table = container.openstream("1Table" if flags & _USES_SECOND_TABLE else "0Table").read()
    for start, end in _deleted_ranges(stream, _part(stream, _FORMAT_PAGES, table)):
        stream[start:end] = bytes(len(stream[start:end]))
    utf_16 = b"".join(_as_utf_16(stream, *piece) for piece in _pieces(_part(stream, _PIECE_TABLE, table)))
    *earlier_stories, comments = struct.unpack_from("<5I", stream, _STORY_LENGTHS)
    comments_start = sum(earlier_stories)
    utf_16 = utf_16[: 2 * comments_start] + utf_16[2 * (comments_start + comments) :]
    return utf_16.decode("utf-16-le", "replace").replace("\0", "")


def _word_6_text(stream: bytearray, fast_saved: bool) -> bytes:
    if fast_saved:
        pieces = _pieces(_part(stream, _WORD_6_PIECE_TABLE, bytes(stream)))
        return b"".join(stream[offset : offset + length] for offset, length in pieces)
    start, end = struct.unpack_from("<II", stream, _TEXT_BOUNDS)
    return bytes(stream[start:end])


def _part(stream: bytearray, pointer: int, table: bytes) -> bytes:
    """The part of `table` whose offset and size stand at `pointer` in the FIB."""
    offset, size = struct.unpack_from("<II", stream, pointer)
    return table[offset : offset + size]


def _pieces(piece_table: bytes) -> Iterator[tuple[int, int]]:
    """The offset and the number of characters of each piece of text, in reading order (the Clx structure)."""
    at = 0
    while piece_table[at] == 1:  # Formatting may come before the pieces.
        at += 3 + struct.unpack_from("<H", piece_table, at + 1)[0]
    count = (struct.unpack_from("<I", piece_table, at + 1)[0] - 4) // 12
    positions = struct.unpack_from(f"<{count + 1}I", piece_table, at + 5)
    descriptors = at + 5 + 4 * len(positions)
    for number, (start, end) in enumerate(pairwise(positions)):
        yield struct.unpack_from("<2xI", piece_table, descriptors + 8 * number)[0], end - start


def _as_utf_16(stream: bytearray, offset: int, length: int) -> bytes:
    if offset & _ONE_BYTE_TEXT:
        start = (offset - _ONE_BYTE_TEXT) // 2
        return stream[start : start + length].decode("cp1252", "replace").encode("utf-16-le")
    return bytes(stream[offset : offset + 2 * length])


def _deleted_ranges(stream: bytearray, format_pages: bytes) -> Iterator[tuple[int, int]]:
    """The ranges of the stream whose text is a tracked deletion (the PlcBteChpx and ChpxFkp structures)."""
    for (number,) in struct.iter_unpack("<I", format_pages[len(format_pages) // 2 + 2 :]):
        page = stream[number * _PAGE_SIZE : (number + 1) * _PAGE_SIZE].ljust(_PAGE_SIZE, b"\0")
        bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
        for run, text_range in enumerate(pairwise(bounds)):
            at = 2 * page[4 * len(bounds) + run]
            if at and _is_deleted(page[at + 1 : at + 1 + page[at]]):
                yield text_range


def _is_deleted(properties: bytearray) -> bool:
    at = 0
    while at + 2 < len(properties):
        name, first_byte = struct.unpack_from("<HB", properties, at)
        if name == _MARKED_DELETED:
            return bool(first_byte & 1)
        at += 2 + (_OPERAND_SIZES[name >> 13] or first_byte + 1)
    return False
