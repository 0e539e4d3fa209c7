"""What goes to the second process to make a page's signature, and what comes back. It has no heavy imports."""

from typing import NamedTuple

from engine.document import Document


class SignedPage(NamedTuple):
    url: str
    key: int
    canonical_key: int | None
    text_hash: int | None
    groups: tuple[str, ...]  # of its site
    document: Document
    body: str  # this and the next two leave out the site's template
    headings: list[str]
    own_size: int


class Measured(NamedTuple):
    signature: bytes  # packed
    own_size: int
