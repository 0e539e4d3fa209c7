"""Decodes a response's text, and cleans its whitespace and the control characters that a database refuses."""

import re
from collections.abc import Iterator

from w3lib.encoding import html_to_unicode

from engine.document import Resource

# Controls, soft hyphens, zero-width spaces and lone surrogates.
_INVISIBLE = re.compile("[\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]")

_UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e]"
_WRAP_IN_WORD = re.compile(rf"\n(?<={_UNSPACED}\n)[ \t]*(?={_UNSPACED})")
_HAS_UNSPACED = re.compile(_UNSPACED)

_ASCII = bytes(range(128))
_USUAL = b"\0\t\n\r" + bytes(range(32, 127))
_AS_SPACES = bytes.maketrans(b"\t\n\r", b"   ")


def decode(resource: Resource) -> tuple[str, str]:
    """The encoding that a browser would choose for a response, and its text."""
    return html_to_unicode(resource.headers.get("content-type"), resource.body, url=resource.url)


def squeeze(text: str) -> str:
    """The text as one line with single spaces. A line break within Chinese or Japanese is removed, with no space."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    line = " ".join((text if text.isascii() else _WRAP_IN_WORD.sub("", text)).split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", line).replace("\0", " ").split())


def squeeze_parts(text: str) -> list[str]:
    """`squeeze` for each part of a text between NULs, leaving out the empty ones.

    It works on the whole text at once, which takes a third of the time.
    """
    rare = "".join(set(_encoded(text).translate(None, _USUAL).decode(errors="surrogatepass")))
    if _HAS_UNSPACED.search(rare):
        text = _WRAP_IN_WORD.sub("", text)
    for character in _INVISIBLE.findall(rare):
        text = text.replace(character, "")
    for character in filter(str.isspace, rare):
        text = text.replace(character, " ")
    parts = _stripped(_encoded(text).translate(_AS_SPACES).split(b"\0"))
    lines = b" ".join(_stripped(b"\n".join(parts).split(b"  "))).decode()
    return lines.split("\n") if lines else []


def _stripped(parts: list[bytes]) -> Iterator[bytes]:
    return filter(None, map(bytes.strip, parts))


def beyond_ascii(text: str) -> str:
    """The text without its ASCII, found at the speed of a copy."""
    return _encoded(text).translate(None, _ASCII).decode(errors="surrogatepass")


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def word_set(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())
