"""Makes the content that is stored for a page match the item that left the pipelines.

Pipelines see only a page's title, body and fields. The rest of a document may repeat what they have taken out: its
headings, description, menus, anchor texts and raw bytes. So that rest is kept only where it is known to be harmless.
The same goes for the fields that a pipeline leaves as they are while it edits the text.
"""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from html import escape
from typing import Any

from engine.crawl.host_pace import http_date
from engine.document import Document, Resource
from engine.model import Fetched, Reason
from engine.urls import fingerprint

ITEM_CONTENT_TYPE = "text/html; charset=utf-8"

# The attributes that are not numbers or flags, and hold none of the page's words. All others are cleared or filtered,
# so one that is added to Document later can't leak.
_WORDLESS = (
    "kind",
    "filetype",
    "content_type",
    "language",
    "canonical",
    "translations",
    "problem",
    "omissions",
    "thumbnail",
)
_VALIDATORS = ("etag", "last-modified")
_NO_OCR = "Its scanned pages are not read by OCR, since that text would not pass through your pipelines."
# Fields that hold no free text. They stay unless they repeat a word that was taken out.
_CODED_FIELDS = ("price", "currency", "availability", "rating", "published", "image")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class ItemContent:
    """What pipelines may edit. The body has one block a line, and the fields have JSON values."""

    title: str
    body: str
    fields: dict[str, Any] = field(default_factory=dict)


def edited(fetched: Fetched, content: ItemContent) -> Fetched:
    """The content to store once the user's pipelines have turned a fetched page into `content`."""
    resource, document = fetched.resource, fetched.document
    modified = document.modified or http_date(resource.headers.get("last-modified"))
    lost = _words_lost_from_fields(document, content)
    item_fields = content.fields
    if lost or (content.title, content.body) != (document.title, document.text):
        is_safe = _safety_test(document, content.title, content.body, lost)
        item_fields = _safe_fields(document, content, is_safe, lost)
        document = _with_text(document, content.title, content.body, is_safe)
        resource = resource_of(resource.url, document)
    document = replace(document, fields=item_fields, modified=modified, final=True, scanned_pages=[])
    if fetched.document.scanned_pages:
        document.omissions = [*document.omissions, _NO_OCR]
    # The page as it was sent is not kept, so the next crawl must fetch it whole for the pipelines, and not get a 304.
    headers = {name: value for name, value in resource.headers.items() if name not in _VALIDATORS}
    body_hash = fetched.body_hash and fingerprint(repr((fetched.body_hash, document.noindex, content)))
    return Fetched(replace(resource, headers=headers), document, body_hash, caveat=fetched.caveat)


def dropped(fetched: Fetched, message: str) -> Fetched:
    """The content to store for a page that a pipeline has dropped: its link targets, and none of its words."""
    document = fetched.document
    links = [link._replace(text="") for link in document.links]
    left = Document(document.kind, document.filetype, document.content_type, problem=message or None, links=links)
    return Fetched(Resource(fetched.resource.url, b""), left, caveat=Reason.DROPPED)


def resource_of(url: str, document: Document) -> Resource:
    """A plain web page with a document's title and text. Snapshots and exports show it in place of the original."""
    levels = {line: level for line, level, _ in document.outline}
    tags = ((f"h{levels[n]}" if n in levels else "p", line) for n, line in enumerate(document.text.split("\n")))
    blocks = "".join(f"<{tag}>{escape(line)}</{tag}>\n" for tag, line in tags)
    html = f'<!doctype html>\n<meta charset="utf-8">\n<title>{escape(document.title)}</title>\n{blocks}'
    return Resource(url, html.encode(), {"content-type": ITEM_CONTENT_TYPE})


def _words_lost_from_fields(old: Document, content: ItemContent) -> set[str]:
    """The words that pipelines have taken out of the fields, and that the item has nowhere else."""
    changed = [value for name, value in old.fields.items() if content.fields.get(name) != value]
    written = " ".join(part for value in changed for part in _parts(value) if isinstance(part, str))
    return _words(written) - _words(f"{content.title} {content.body} {content.fields}") if written else set()


def _safe_fields(old: Document, content: ItemContent, is_safe: Callable[[str], bool], lost: set[str]) -> dict[str, Any]:
    """The fields to store: those that a pipeline has set, and those from the markup that can't reveal removed text."""
    remaining = _folded(f"{content.title} {content.body}")
    removed = lost | (_words(f"{old.title} {old.text}") - _words(remaining))

    def is_harmless(name: str, part: Any) -> bool:
        text = f"{part:.15g}" if isinstance(part, float) else str(part)
        return removed.isdisjoint(_words(text)) if name in _CODED_FIELDS else is_safe(text)

    safe = {}
    for name, value in content.fields.items():
        if old.fields.get(name) != value:
            safe[name] = value
        elif parts := [part for part in _parts(value) if is_harmless(name, part)]:
            safe[name] = parts if isinstance(value, list) else value
    return safe


def _parts(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _with_text(old: Document, title: str, text: str, is_safe: Callable[[str], bool]) -> Document:
    new_line = _line_numbers(old.text, text)

    def safe_lines(lines: str) -> str:
        return "\n".join(filter(is_safe, lines.splitlines()))

    values = {attribute.name: getattr(old, attribute.name) for attribute in fields(old)}
    return replace(
        Document(
            **{name: value for name, value in values.items() if name in _WORDLESS or isinstance(value, int | float)}
        ),
        encoding="utf-8",
        title=title,
        text=text,
        headings=list(filter(is_safe, old.headings)),
        emphasis=list(filter(is_safe, old.emphasis)),
        sections=sorted((new_line[line], fragment) for line, fragment in old.sections if line in new_line),
        outline=sorted(
            (new_line[line], level, name) for line, level, name in old.outline if line in new_line and is_safe(name)
        ),
        side_text=safe_lines(old.side_text),
        hidden_text=safe_lines(old.hidden_text),
        nosnippet_text=safe_lines(old.nosnippet_text),
        description=safe_lines(old.description),
        keywords=safe_lines(old.keywords),
        links=[link._replace(text=safe_lines(link.text)) for link in old.links],
    )


def _safety_test(old: Document, title: str, text: str, lost: set[str]) -> Callable[[str], bool]:
    """A function that says whether a piece of the page's other text may be stored beside the new title and text.

    A pipeline that takes something out of the body might have taken more out of the text that it never saw. Then a
    piece is kept only if it stands in the new title or body. If the body is whole, it is enough that the piece has
    none of the words that were taken out of the title, or that are `lost` from the fields.
    """
    remaining = _folded(f"{title} {text}")
    if _folded(old.text) not in _folded(text):
        return lambda piece: _folded(piece) in remaining
    removed = lost | (_words(old.title) - _words(title))
    return lambda piece: not any(word in _folded(piece) for word in removed) or _folded(piece) in remaining


def _line_numbers(old: str, new: str) -> dict[int, int]:
    """The new number of each line that is unchanged, by its old number."""
    places: dict[str, deque[int]] = defaultdict(deque)
    for number, line in enumerate(new.split("\n")):
        places[line].append(number)
    return {number: places[line].popleft() for number, line in enumerate(old.split("\n")) if places[line]}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_folded(text)))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
