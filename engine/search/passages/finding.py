"""From a query to its best passages, as Markdown and within a budget."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from engine.errors import BadInput
from engine.extract.markdown.blocks import Block, BlockRole, fragment_at, headings_above, to_markdown
from engine.search.page_markdown import StoredPage, is_refused, load_page, may_show
from engine.search.passages.locating import BlockLocator
from engine.search.passages.ranking import RankedPassage, score_passages
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.search.visibility import may_see
from engine.search.word_weights import WordWeights
from engine.signals.templates.page_loader import PageLoader
from engine.store.database import Store

BUDGET = 6000  # characters of Markdown
MAX_BUDGET = 50_000

_LEAST_PAGES = 5
_BUDGET_FOR_A_PAGE = 1500
_LEAST_SCORE = 0.35  # of the best passage's
_SAME_PAGE = 0.85  # each further passage of a page counts this much less, so that one page doesn't fill the budget
_MOST_MISSES = 3  # passages that didn't fit into the rest of the budget


@dataclass(slots=True)
class FoundPassage:
    url: str  # with the fragment of its section
    title: str
    headings: list[str]  # that it stands under, the outermost first
    markdown: str
    score: float


@dataclass(frozen=True, slots=True)
class Excerpt:
    """A passage in its page."""

    ranked: RankedPassage
    page: StoredPage
    blocks: dict[int, Block]  # by their index in the page

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks.values())

    @property
    def headings(self) -> list[str]:
        return headings_above(self.page.blocks, self._longest)

    @property
    def url(self) -> str:
        return self.page.url_of(fragment_at(self.page.blocks, self._longest))

    @property
    def _longest(self) -> int:
        """The index of the passage's longest block.

        It decides the section, as a passage may begin at the end of another.
        """
        return max(self.blocks, key=lambda at: 0 if self.blocks[at].level else len(self.blocks[at].text))


def find_passages(store: Store, searcher: Searcher, request: SearchRequest, budget: int = BUDGET) -> list[FoundPassage]:
    """The best passages for a query, the best first. Their Markdown has at most `budget` characters in all."""
    if not 1 <= budget <= MAX_BUDGET:
        raise BadInput(f"Bad budget {budget}: it should be from 1 to {MAX_BUDGET} characters.")
    _, ranked = rank_passages(store, searcher, request, max(budget // _BUDGET_FOR_A_PAGE, _LEAST_PAGES))
    found: list[FoundPassage] = []
    misses = 0
    for excerpt in excerpts(store, ranked):
        markdown = to_markdown(list(excerpt.blocks.values()))
        if not found and len(markdown) > budget:
            markdown = _shortened(list(excerpt.blocks.values()), budget)
        if 0 < len(markdown) <= budget:
            score = round(excerpt.ranked.score, 4)
            found.append(FoundPassage(excerpt.url, excerpt.page.title, excerpt.headings, markdown, score))
            budget -= len(markdown)
        elif (misses := misses + 1) == _MOST_MISSES:
            break
    return found


def rank_passages(
    store: Store, searcher: Searcher, request: SearchRequest, pages: int = _LEAST_PAGES
) -> tuple[WordWeights, list[RankedPassage]]:
    """The query's words, and the passages of its first pages, the best first."""
    if not request.query.strip():
        raise BadInput("The query is empty. Say what to look for.")
    # Twice as many, since some may not be copied or have no text.
    results = searcher.search(replace(request, limit=2 * pages, page=1))
    if results.corrected and results.suggestion:
        request = replace(request, query=results.suggestion)
    words, hits = searcher.word_weights(request), {hit.id: hit for hit in results.hits}
    with store.read() as db:
        loader = PageLoader()
        loaded = (one for page_id in hits for one in loader.load(db, [page_id]))
        allowed = (one for one in loaded if may_see(request.groups, one.site.groups) and may_show(one.document))
        chosen = {one.page.id: one for one in islice((one for one in allowed if one.text.body), pages)}
    closeness = searcher.closeness(words.text, list(chosen)) if chosen and request.mode != "words" else {}
    ranked = score_passages([(one, hits[at]) for at, one in chosen.items()], words, closeness)
    ranked = _best_first(_spread(_best_first(ranked)))
    return words, [passage for passage in ranked if passage.score >= _LEAST_SCORE * ranked[0].score]


def excerpts(store: Store, ranked: Iterable[RankedPassage]) -> Iterator[Excerpt]:
    """Yield the passages with their blocks, and never the same text twice. A page is parsed only when it is needed."""
    locators: dict[int, BlockLocator | None] = {}
    given: set[str] = set()
    for passage in ranked:
        site, page = passage.page.site, passage.page.page
        if page.id not in locators:
            with store.read() as db:
                stored = None if is_refused(db, page) else load_page(db, site, page)
            locators[page.id] = BlockLocator(stored) if stored else None
        if not (locator := locators[page.id]):
            continue
        blocks = locator.locate(passage.text)
        if {block.text for block in blocks.values() if not block.level} - given:
            given.update(block.text for block in blocks.values())
            yield Excerpt(passage, locator.page, blocks)


def _best_first(passages: Iterable[RankedPassage]) -> list[RankedPassage]:
    return sorted(passages, key=lambda passage: -passage.score)


def _spread(passages: list[RankedPassage]) -> Iterator[RankedPassage]:
    seen: Counter[int] = Counter()
    for passage in passages:
        yield replace(passage, score=passage.score * _SAME_PAGE ** seen[passage.page.page.id])
        seen[passage.page.page.id] += 1


def _shortened(blocks: list[Block], budget: int) -> str:
    """As much of a passage's text as fits. Cutting its Markdown could leave a link or a code block open."""
    text = "\n".join(block.text for block in blocks if not block.level)[:budget]
    while text and len(markdown := Block(BlockRole.PARAGRAPH, text).markdown()) > budget:
        text = text[: budget - len(markdown)]
    return markdown if text else ""
