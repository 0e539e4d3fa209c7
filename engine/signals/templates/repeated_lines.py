"""A site's template: the lines that repeat across its pages, and so say nothing about any one of them."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, filterfalse

from engine.document import Document
from engine.urls import fingerprint, without_scheme

WHOLE_SITE = 0
FEWEST_PAGES = 6  # a line on fewer pages than this is never template
PROSE = 80  # characters in a line that is more than a label or a menu entry
LEAST_OWN = 60  # bytes that a page must have left


@dataclass(frozen=True, slots=True)
class Content:
    """A page without its template."""

    body: str
    core: str  # the body, without the template that a very short page keeps so as to be found
    headings: list[str]
    own_size: int  # bytes in the lines that don't repeat
    dropped: Set[str]


def parts(url: str, language: str | None, start_url: str) -> tuple[int, ...]:
    """The parts of its site that a page is in: the whole, its language, and up to two levels of folders."""
    return _parts(_folder(url), language, _folder(start_url))


def _folder(url: str) -> str:
    return without_scheme(url).partition("?")[0].rpartition("/")[0]


@lru_cache(maxsize=10_000)
def _parts(folder: str, language: str | None, start: str) -> tuple[int, ...]:
    top = start.count("/") + 1 if f"{folder}/".startswith(f"{start}/") else 0
    names = folder.split("/")
    folders = ("/".join(names[:end]) for end in range(top + 1, min(len(names), top + 2) + 1))
    return WHOLE_SITE, *map(fingerprint, (f"lang:{language}", *folders))


def sample_size(part: int) -> int:
    return 200 if part == WHOLE_SITE else 50


def learn(sample: Sequence[Document], part: int) -> list[str]:
    """The lines that repeat in a sample of one part's pages."""
    labels: Counter[str] = Counter()
    prose: dict[tuple[str, ...], set[str]] = {}
    for document in sample:
        lines = {*document.text.split("\n"), *document.hidden_text.split("\n")}
        long = {line for line in lines if len(line) >= PROSE}
        labels.update(lines - long)
        # Versions of one article count as one page, or the article itself would be taken for template.
        prose.setdefault((document.title, *document.headings), set()).update(long)
    paragraphs = Counter(line for lines in prose.values() for line in lines)
    # A folder's pages are about related things, so it takes more of them to show that a line is not content.
    share = 0.3 if part == WHOLE_SITE else 0.6
    return sorted(_common(labels, share * len(sample)) + _common(paragraphs, share * len(prose)))


def _common(counts: Counter[str], least: float) -> list[str]:
    least = max(least, FEWEST_PAGES)
    return [line for line, count in counts.items() if count >= least and line]


def strip(document: Document, repeated: Set[str]) -> Content:
    """Take the repeated lines out, unless they are what the page has to say."""
    lines = document.text.split("\n")
    dropped = set(filter(repeated.__contains__, lines))
    core = _without(lines, dropped)
    own_size = len(core.encode())
    prose = {line for line in dropped if len(line) >= PROSE}
    if own_size * 5 < sum(map(len, prose)):
        dropped -= prose
        core = _without(lines, dropped)
    if own_size < LEAST_OWN:
        return Content(document.text, core, document.headings, own_size, set())
    return Content(core, core, [heading for heading in document.headings if heading not in dropped], own_size, dropped)


def _without(lines: list[str], dropped: Set[str]) -> str:
    return "\n".join(filterfalse(dropped.__contains__, lines))


def emphasis(document: Document, content: Content) -> list[str]:
    """The emphasised phrases, less those that stood only in the template."""
    gone = "\n".join(content.dropped)
    lost = {
        text
        for text in set(document.emphasis)
        if text in gone and (text in content.dropped or text not in content.body)
    }
    return list(filterfalse(lost.__contains__, document.emphasis))


def sections(document: Document, content: Content) -> list[tuple[int, str]]:
    """Where each section starts in the body, with its URL fragment."""
    if not document.sections:
        return []
    starts = [0, *accumulate([0 if line in content.dropped else len(line) + 1 for line in document.text.split("\n")])]
    return [(starts[line], fragment) for line, fragment in document.sections if line < len(starts)]
