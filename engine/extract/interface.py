"""What an extractor is written against, here or in another package."""

from dataclasses import dataclass

from engine.document import Kind

MAX_TEXT_LENGTH = 10_000_000
LONGEST_PHRASE = 300  # of a heading or of emphasis
ENCRYPTED = "It is encrypted. Publish a copy without a password to make its text searchable."


class Unreadable(Exception):
    """An extractor raises this with a sentence for the operator: what is wrong, and what to do."""


@dataclass(frozen=True, slots=True)
class Format:
    """Another package adds a format by naming one of these in the entry point group."""

    filetype: str
    kind: Kind
    reader: str  # "module:function", from Resource to Document; imported when first needed
    content_types: tuple[str, ...]  # the usual one first
    extensions: tuple[str, ...] = ()  # besides the filetype
