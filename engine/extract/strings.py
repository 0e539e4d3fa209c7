"""Decodes a response's text, and cleans its whitespace and the control characters that a database refuses."""

import re

from w3lib.encoding import html_to_unicode

from engine.document import Resource

# Controls, soft hyphens, zero-width spaces and lone surrogates.
_INVISIBLE = re.compile("[\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]")

_UNSPACED = "[\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e]"
_WRAP_IN_WORD = re.compile(rf"\n(?<={_UNSPACED}\n)[ \t]*(?={_UNSPACED})")


def decode(resource: Resource) -> tuple[str, str]:
    """The encoding that a browser would choose for a response, and its text."""
    return html_to_unicode(resource.headers.get("content-type"), resource.body, url=resource.url)


def squeeze(text: str) -> str:
    """The text as one line with single spaces. A line break within Chinese or Japanese is removed, with no space."""
    line = " ".join((text if text.isascii() else _WRAP_IN_WORD.sub("", text)).split())
    return line if line.isprintable() else " ".join(_INVISIBLE.sub("", line).replace("\0", " ").split())


def word_set(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())
