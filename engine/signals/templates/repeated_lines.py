"""Finds a site's template: the lines that repeat across its pages, and so say little about any one of them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from engine.document import Document
from engine.urls import fingerprint, without_scheme

WHOLE_SITE = 0
FEWEST_PAGES = 6  # a line of main text on fewer pages than this keeps its full weight
FEWEST_FOR_SITEWIDE = 3
PROSE = 80  # characters in a line that is more than a label or a menu entry


class Sitewide(NamedTuple):
    """The lines that stand on every page of a site. They are indexed on one page or a few, and not on all."""

    lines: dict[str, int]  # with how often every page has each; a page that has one more often keeps it
    indexed_on: list[int]  # the URL keys of the pages that keep them


def parts(url: str, language: str | None, start_url: str) -> tuple[int, ...]:
    """The ids of the parts of its site that a page is in: the whole, its language, and up to two levels of folders."""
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


def find_repeated(sample: Sequence[Document], part: int) -> list[str]:
    """The lines of main text that repeat in a sample of one part's pages."""
    labels: Counter[str] = Counter()
    prose: dict[tuple[str, ...], set[str]] = {}
    for document in sample:
        lines = set(document.text.split("\n"))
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


def find_sitewide(sample: Mapping[int, Document]) -> Sitewide:
    """Find the lines that are on every page of a sample, given by URL key. The first pages that have them keep them."""
    counts = {key: count_lines(document) for key, document in sample.items()}
    # Most sites have an odd page without the menus, so about one page in thirty may lack a line of side text. A line
    # of main text, such as "Vegan" on all recipes but two, tells the pages that have it from those that don't.
    around = [_count_side_lines(document) for document in sample.values()]
    usual = _held_by(list(counts.values()), len(sample)) | _held_by(around, len(sample) - (len(sample) + 20) // 30)
    lines = {line: times for line, times in sorted(usual.items()) if line}
    indexed_on, waiting = [], set(lines)
    for key, held in counts.items():
        if not waiting.isdisjoint(held):
            indexed_on.append(key)
            waiting.difference_update(held)
    return Sitewide(lines, indexed_on)


def _held_by(counts: Sequence[Counter[str]], pages: int) -> Counter[str]:
    """The lines that at least this many pages have, each with how many times they all have it."""
    pages_with = Counter(line for lines in counts for line in lines)
    common = (line for line, holders in pages_with.items() if holders >= pages)
    return Counter({line: sorted((lines[line] for lines in counts), reverse=True)[pages - 1] for line in common})


def count_lines(document: Document) -> Counter[str]:
    texts = [document.text, document.side_text, document.hidden_text, document.nosnippet_text]
    return Counter("\n".join(texts).split("\n"))


def _count_side_lines(document: Document) -> Counter[str]:
    return Counter("\n".join([document.side_text, document.hidden_text, document.nosnippet_text]).split("\n"))
