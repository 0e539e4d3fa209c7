"""Finds a site's template: the lines that repeat across its pages, and so say little about any one of them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from engine.document import Document
from engine.store.document_blobs import intact_document
from engine.urls import fingerprint, without_scheme

WHOLE_SITE = 0
FEWEST_PAGES = 6  # a line of main text on fewer pages than this keeps its full weight
FEWEST_FOR_SITEWIDE = 3
PROSE = 80  # characters in a line that is more than a label or a menu entry
_MENU_SHARE = 0.9  # of a site's pages, which have a line of side text that belongs to its menus or footer


class Sitewide(NamedTuple):
    """The lines that stand on every page of a site. They are indexed on one page, and not on all."""

    lines: dict[str, int]  # with how often every page has each; a page that has one more often keeps it
    indexed_on: list[int]  # the URL keys of the pages that keep them


class PartSample(NamedTuple):
    part: int
    stamp: int  # a hash of its pages' content
    documents: list[bytes]  # packed, so that they are cheap to send to a worker process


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


def find_in_part(sample: PartSample) -> tuple[int, int, list[str]]:
    """The part, its stamp, and the lines that repeat in it."""
    documents = list(filter(None, map(intact_document, sample.documents)))
    return sample.part, sample.stamp, find_repeated(documents, sample.part)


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


def find_sitewide(sample: Mapping[int, Document], others: Iterable[Document]) -> Sitewide:
    """Find the lines that every page of a sample has, and each of the `others` too. The sample is given by URL key.

    Most sites have an odd page with none of the menus, such as a bare file or a frame. It doesn't count. A page that
    has some of them does, so a sidebar that only the home page lacks still finds every page that shows it.
    """
    pages_with = Counter(chain.from_iterable(map(_side_lines, sample.values())))
    menus = {line for line, pages in pages_with.items() if pages >= _MENU_SHARE * len(sample)}

    def has_template(document: Document) -> bool:
        return not menus or not menus.isdisjoint(_side_lines(document))

    first = next(key for key, document in sample.items() if has_template(document))
    lines = Counter(_all_lines(sample[first]))
    del lines[""]
    for document in filter(has_template, chain(sample.values(), others)):
        lines &= Counter(filter(lines.__contains__, _all_lines(document)))
        if not lines:
            return Sitewide({}, [])
    return Sitewide(dict(sorted(lines.items())), [first])


def _all_lines(document: Document) -> list[str]:
    return "\n".join([document.text, document.side_text, document.hidden_text, document.nosnippet_text]).split("\n")


def _side_lines(document: Document) -> set[str]:
    return set("\n".join([document.side_text, document.hidden_text, document.nosnippet_text]).split("\n")) - {""}
