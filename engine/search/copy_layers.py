"""Shows near-duplicates as separate results when they match different words of the query.

A backend shows all matching near-duplicates of a page as one result. That is right if one of them has every query word
that the others have. If none does, they are split into sets, called layers. Each layer is searched separately, and
gives its own result.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from engine.index.backend import Found, Reader, in_order
from engine.index.query import AnyWord, Is, Order, Query, Where
from engine.text.tokens import words

MOST_COPIES = 1000  # the best matching copies that are examined
MOST_WORDS = 12


@dataclass(frozen=True, slots=True)
class Layers:
    queries: Sequence[Query]  # no page matches two of them
    covered: tuple[int, ...] = ()  # pages that are never shown, since a copy holds their query words and more

    def find(self, reader: Reader, limit: int, offset: int, order: Order | None) -> Found:
        queries = [_without(query, self.covered) for query in self.queries]
        if len(queries) == 1:
            return reader.find(queries[0], limit, offset, order)
        found = [reader.find(query, offset + limit, 0, order) for query in queries]
        hits = in_order((hit for layer in found for hit in layer.hits), order)
        return Found(sum(layer.total for layer in found), hits[offset : offset + limit])


def split_into_layers(reader: Reader, query: Query, text: str) -> Layers:
    """Split the matching near-duplicates into layers. `text` holds the words that the query searches for."""
    later: dict[int, list[int]] = defaultdict(list)
    covered = []
    for held in _words_held(reader, query, text):
        # The word sets that no other page's set contains, the original's first.
        distinct = dict.fromkeys(held.values())
        fullest = [one for one in distinct if not any(one < other for other in distinct)]
        for page_id, own in held.items():
            if layer := next(number for number, full in enumerate(fullest) if own <= full):
                later[layer].append(page_id)
            if own not in fullest:
                covered.append(page_id)
    first = _without(query, tuple(page_id for page_ids in later.values() for page_id in page_ids))
    return Layers([first, *(Where((Is("id", tuple(ids)),), scored=query) for ids in later.values())], tuple(covered))


def words_to_keep(text: str) -> list[str]:
    """The query words to compare near-duplicates by. The page that is shown must have each one that a duplicate has."""
    return list(dict.fromkeys(words(text)))[:MOST_WORDS]


def _words_held(reader: Reader, query: Query, text: str) -> list[dict[int, frozenset[str]]]:
    """For each group of copies, the query words that each of its matching pages holds."""
    wanted = words_to_keep(text)
    if len(wanted) < 2 or not (originals := reader.originals(query, MOST_COPIES)):
        return []
    original_of = {original: original for original in originals.values()} | dict(sorted(originals.items()))
    matching, *holding = reader.scores([query, *(Where((AnyWord(word),)) for word in wanted)], list(original_of))
    groups: dict[int, dict[int, frozenset[str]]] = defaultdict(dict)
    for page_id, original in original_of.items():
        if page_id in matching:
            held = (word for word, pages in zip(wanted, holding, strict=True) if page_id in pages)
            groups[original][page_id] = frozenset(held)
    return list(groups.values())


def _without(query: Query, page_ids: tuple[int, ...]) -> Query:
    return Where(refused=(Is("id", page_ids),), scored=query) if page_ids else query
