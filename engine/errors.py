"""Errors that are the user's to fix. Their message is shown as it is, with no traceback."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from pydantic import ValidationError

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class OrbweaveError(Exception):
    """The base class. Its message says what happened, to which URL or option, and what to do next."""


class BadInput(OrbweaveError):
    """An option, query or file is wrong."""


class NotFound(BadInput):
    """There is no such page or site, or none that the caller may see."""


class Unavailable(OrbweaveError):
    """The store or the index can't be reached or written just now."""


class TextRefused(Unavailable):
    """An embedding server gave no vectors, and one of the texts may be the cause."""


class CrawlFailed(OrbweaveError):
    """A crawl ended with a problem, such as a start page that could not be fetched."""


class DamagedBlob(OrbweaveError):
    """A stored document, body, held visit or MinHash is not what was written."""


class DamagedStore(Unavailable):
    """The store's file is corrupt or gone. Only a backup can bring it back."""


class BrokenIndex(Unavailable):
    """The index can't be used as it is. It can be rebuilt from the store."""

    def __init__(self, condition: Literal["missing", "damaged", "outdated", "foreign"], cause: str = "") -> None:
        super().__init__(f"The index is {condition}: {cause}." if cause else f"The index is {condition}.")
        self.condition = condition


def printable(text: str) -> str:
    """Replace the characters with which crawled or typed text could drive a terminal."""
    return _CONTROLS.sub("\ufffd", text)


def unknown(noun: str, name: str, known: Iterable[str]) -> str:
    """Say that a name is unknown, and which one was probably meant."""
    names = sorted(known)
    if close := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Unknown {noun} {name!r}. Did you mean {close[0]!r}?"
    choices = f" Choose from: {', '.join(names)}." if 0 < len(names) <= 40 else ""
    return f"Unknown {noun} {name!r}.{choices}"


def invalid(error: ValidationError, noun: str, known: Iterable[str], *, show_value: bool = True) -> BadInput:
    """Put pydantic's first complaint into one sentence."""
    first = error.errors()[0]
    name = ".".join(part for part in first["loc"] if isinstance(part, str))
    if first["type"] == "extra_forbidden":
        return BadInput(unknown(noun, name, known))
    cause = first["msg"].removeprefix("Value error, ").replace("Input should", "it should").rstrip(".")
    if not name:
        return BadInput(f"{cause}.")
    value = f"={str(first['input'])[:200]}" if show_value else ""
    return BadInput(f"Bad {noun} {name}{value}: {cause}.")
