"""A page's signature: all that is needed to compare it with other pages without reading it again."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic_core import from_json, to_json

from engine.document import Document, Kind
from engine.signals.duplicates.attributes import Attributes, attributes, conflict
from engine.signals.duplicates.page_subject import Sections, Subject, each_has_own_section, names, sections, subject
from engine.signals.measuring import MeasuredPage, PageIdentity
from engine.signals.templates.page_text import PageText
from engine.text import minhash
from engine.urls import fingerprint

FEWEST_SHINGLES = 30  # a shorter text is a copy only of a page with the same name, or with exactly the same text
FEWEST_FOR_SAME_NAME = 8
SHORT = 1000  # shingles; a template distorts the MinHash of a shorter text, so it also gets bands for its names
SHORTEST_FILE = 100  # characters in distinct lines


@dataclass(frozen=True, slots=True)
class Signature:
    bands: list[int]  # only pages that share a band are compared
    exact: int  # a hash of the title and main text; 0 if there is no text
    shingles: int
    subject: Subject
    attributes: Attributes
    sketch: bytes  # the MinHash of the body
    sections: Sections

    def is_other_thing_than(self, other: "Signature") -> bool:
        """Whether two similar pages of one site give different facts, or each has a section that the other lacks."""
        return conflict(self.attributes, other.attributes) or each_has_own_section(self.sections, other.sections)

    def pack(self) -> bytes:
        labelled = [(label, sorted(values)) for label, values in self.attributes.items()]
        head = [self.bands, self.exact, self.shingles, [sorted(words) for words in self.subject], labelled]
        head += sorted(map(sorted, self.sections))
        return to_json(head) + b"\n" + self.sketch

    @classmethod
    def unpack(cls, packed: bytes) -> "Signature":
        head, _, sketch = packed.partition(b"\n")
        bands, exact, shingles, words, labelled, *headings = from_json(head)
        values = {label: frozenset(hashes) for label, hashes in labelled}
        return cls(
            bands, exact, shingles, Subject(*map(frozenset, words)), values, sketch, frozenset(map(frozenset, headings))
        )


class Measured(NamedTuple):
    signature: bytes  # packed
    own_size: int


def bands_of(packed: bytes) -> list[int]:
    """The bands of a packed signature. They come first, so the rest need not be read."""
    bands: list[int] = from_json(packed[1 : packed.index(b"]") + 1])
    return bands


def measure(page: MeasuredPage) -> Measured:
    return Measured(signature_of(*page).pack(), page.text.own_size)


def signature_of(page: PageIdentity, document: Document, text: PageText) -> Signature:
    """A page's signature.

    Its bands depend on the site's groups, so no page is grouped under one that its readers can't see.
    """
    body, headings = text.body, text.headings
    # The tags of a media file say too little about it, and a document with a few words may be a scan with a stamp.
    comparable = document.kind is Kind.PAGE or (document.kind is Kind.DOCUMENT and _has_own_words(body))
    sketch, shingles = minhash.sketch(body if comparable else "")
    exact = fingerprint(f"{document.title}\n{document.text}") if comparable and document.text else page.text_hash or 0
    labels = [b"url %d" % key for key in (page.key, page.canonical_key) if key is not None]
    if shingles >= FEWEST_SHINGLES:
        labels += minhash.bands(sketch)
    about = subject(document.title, headings, body, page.url)
    if about.topic and FEWEST_FOR_SAME_NAME <= shingles < SHORT:
        labels += [f"name {name}".encode() for name in names(document.title, headings)]
        labels.append(sketch)  # the same text, under whatever name
    if exact:
        labels.append(b"text %d" % exact)
    salt = repr(sorted(page.groups)).encode()
    bands = sorted({fingerprint(salt + label) >> 16 for label in labels})
    return Signature(
        bands,
        exact,
        shingles,
        about,
        attributes(document, page.url),
        sketch,
        sections(document.legends + document.headings),
    )


def _has_own_words(text: str) -> bool:
    return sum(map(len, set(text[:20_000].split("\n")))) >= SHORTEST_FILE
