"""A site's template: the lines that repeat across its pages, and so say nothing about any one of them."""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import accumulate

from engine.document import Document
from engine.urls import fingerprint

WHOLE_SITE = 0
FEWEST_PAGES = 6  # a line on fewer pages than this is never template
PROSE = 80  # characters in a line that is more than a label or a menu entry
LEAST_OWN = 60  # bytes that a page must have left


@dataclass(frozen=True, slots=True)
class Content:
    """A page without its template."""

    body: str
    headings: list[str]
    emphasis: list[str]
    sections: list[tuple[int, str]]  # an offset in `body`, and its URL fragment
    own_size: int  # bytes in the lines that don't repeat


def parts(url: str, language: str | None, start_url: str) -> list[int]:
    """The parts of its site that a page is in: the whole, its language, and up to two levels of folders."""
    folder, start = (address.partition("://")[2].partition("?")[0].rpartition("/")[0] for address in (url, start_url))
    top = start.count("/") + 1 if f"{folder}/".startswith(f"{start}/") else 0
    names = folder.split("/")
    folders = ("/".join(names[:end]) for end in range(top + 1, min(len(names), top + 2) + 1))
    return [WHOLE_SITE, *map(fingerprint, (f"lang:{language}", *folders))]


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
    own_size = len("\n".join(line for line in lines if line not in dropped).encode())
    prose = {line for line in dropped if len(line) >= PROSE}
    if own_size < LEAST_OWN:
        dropped = set()
    elif own_size * 5 < sum(map(len, prose)):
        dropped -= prose
    if not dropped:
        return Content(
            document.text, document.headings, document.emphasis, _offsets(document, lines, dropped), own_size
        )
    body, gone = "\n".join(line for line in lines if line not in dropped), "\n".join(dropped)
    headings, emphasis = (
        [text for text in texts if text not in dropped and (text not in gone or text in body)]
        for texts in (document.headings, document.emphasis)
    )
    return Content(body, headings, emphasis, _offsets(document, lines, dropped), own_size)


def _offsets(document: Document, lines: list[str], dropped: Set[str]) -> list[tuple[int, str]]:
    if not document.sections:
        return []
    starts = [0, *accumulate(0 if line in dropped else len(line) + 1 for line in lines)]
    return [(starts[line], fragment) for line, fragment in document.sections if line < len(lines)]
