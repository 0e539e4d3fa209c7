"""The tags of Matroska, WebM and QuickTime files, which TinyTag doesn't read."""

import re
from collections.abc import Iterator

MATROSKA = b"\x1a\x45\xdf\xa3"

# Segment, Info, Tags, Tag and SimpleTag hold other elements.
_PARENTS = frozenset({0x18538067, 0x1549A966, 0x1254C367, 0x7373, 0x67C8})
_TITLE, _TAG_NAME, _TAG_VALUE = 0x7BA9, 0x45A3, 0x4487
_QUICKTIME_NAMES = {
    b"nam": "title",
    b"ART": "artist",
    b"alb": "album",
    b"gen": "genre",
    b"cmt": "comment",
    b"des": "description",
    b"day": "date",
}
# A box's size and type, then the length and the language of its text.
_QUICKTIME_TAG = re.compile(rb"\0\0(..)\xa9(" + b"|".join(_QUICKTIME_NAMES) + rb")(..)..", re.DOTALL)


def matroska(start: bytes) -> Iterator[tuple[str, str]]:
    """Each tag's name in lower case, and its text."""
    at, name = 0, ""
    while at < len(start):
        element, at, _ = _number(start, at)
        size, at, marker = _number(start, at)
        if element in _PARENTS:
            continue
        content, at = start[at : at + size - marker], at + size - marker
        if element == _TAG_NAME:
            name = content.decode(errors="replace").lower()
        elif element in (_TITLE, _TAG_VALUE):
            yield "title" if element == _TITLE else name, content.decode(errors="replace")


def _number(data: bytes, at: int) -> tuple[int, int, int]:
    """Read one of Matroska's variable-length numbers, in which the first set bit marks the length.

    Gives the value with that bit in it, the offset after the number, and the bit.
    """
    if at >= len(data) or not data[at]:
        return 0, len(data), 0
    length = 9 - data[at].bit_length()
    return int.from_bytes(data[at : at + length].ljust(length, b"\0")), at + length, 1 << 7 * length


def quicktime(part: bytes) -> Iterator[tuple[str, str]]:
    """Find tags by pattern, since the boxes around them may begin before the part that was downloaded."""
    for tag in _QUICKTIME_TAG.finditer(part):
        if (length := int.from_bytes(tag[3])) + 12 == int.from_bytes(tag[1]):
            yield _QUICKTIME_NAMES[tag[2]], part[tag.end() : tag.end() + length].decode(errors="replace")
