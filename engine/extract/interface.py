"""The types and limits that the reader of a format uses, in this package or another."""

from dataclasses import dataclass

from engine.document import Kind

MAX_TEXT_LENGTH = 10_000_000
LONGEST_PHRASE = 300  # of a heading or of emphasis
TEXT_WAS_CUT = f"Only the first {MAX_TEXT_LENGTH:,} characters of its text were read."
ENCRYPTED = "It is encrypted. Publish a copy without a password to make its text searchable."


class Unreadable(Exception):
    """A reader raises this with a sentence for the operator: what is wrong, and what to do."""


@dataclass(frozen=True, slots=True)
class Format:
    """A file format and its reader. Another package adds one through the entry point group `orbweave.formats`."""

    filetype: str
    kind: Kind
    reader: str  # "module:function", from Resource to Document; imported when first needed
    content_types: tuple[str, ...]  # the usual one first
    extensions: tuple[str, ...] = ()  # besides the filetype
