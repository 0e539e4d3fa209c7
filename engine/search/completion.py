"""Completion and related words. Both are read off pages that the searcher may see, so they give nothing away."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, compress, islice

from engine.index.backend import Reader, Scored
from engine.index.fields.text import title_names
from engine.index.query import EMBEDDED, AnyWord, Match, Prefix, Where
from engine.search import query_parser
from engine.search.query_plan import Plan, phrase
from engine.search.results import Hit
from engine.signals.prior import SPAM
from engine.text.dictionary import Dictionary
from engine.text.folding import Folded, fold
from engine.text.stop_words import ENGLISH_STOP_WORDS
from engine.text.tokens import UNSPACED, UNSPACED_RUN, tokens, words

PAGES_READ = 12
LONGEST_OFFER = 80
RELATED_WORDS = 8

_LETTER = rf"[^\W{UNSPACED}]"
_WORD = re.compile(rf"{_LETTER}+(?:\.{_LETTER}+)*(?:\+\+|#)?")
_LAST_WORD = re.compile(rf"(?:{UNSPACED_RUN.pattern}|{_LETTER}(?:{_LETTER}|[.+#])*)$")


def complete(reader: Reader, dictionary: Dictionary, typed: str, visible: Where, limit: int) -> list[str]:
    """Titles that begin as typed, then ways to finish the last word."""
    folded = Folded(typed := " ".join(typed.split()))
    if not (last := _LAST_WORD.search(folded.text)) or len(last[0]) > LONGEST_OFFER:
        return []
    choices = query_parser.parse(typed)
    if choices and choices[-1][-1].kind not in (query_parser.WORD, query_parser.PHRASE, "intitle"):
        return []  # a site, a type or a date is no word of a page
    begun, before = last[0], typed[: folded.original(last.start())]
    context = [word for word in before.split() if ":" not in word and not word.startswith("-")]
    scope = visible.without(EMBEDDED).also(*map(AnyWord, words(" ".join(context))))
    pages = _pages(reader, scope, "title", begun)
    titles = [title_names(hit.page.title)[-1].strip() for hit in pages]
    whole = sorted((title for title in titles if fold(title).startswith(folded.text)), key=len)
    if len(whole) < limit and (len(begun) > 1 or UNSPACED_RUN.match(begun)):
        pages += _pages(reader, scope, "body", begun)
    endings = Counter(word for hit in pages for word in _words_beginning(hit, begun, dictionary))
    finished = [word for word, _ in endings.most_common(2 * limit) if word not in ENGLISH_STOP_WORDS]
    if context and finished:
        follows = reader.counts([Match("body", "phrase", f"{context[-1]} {word}") for word in finished], scope)
        finished = [word for _, word in sorted(zip(follows, finished, strict=True), key=lambda pair: -pair[0])]
    if own := [word for key, word in dictionary.words.items() if key.startswith(begun)][:limit]:
        finished[:0] = compress(own, reader.counts([phrase(word) for word in own], scope))
    short = [title for title in whole if len(title) <= LONGEST_OFFER]
    offers: dict[str, str] = {}
    for offer in [*short[: limit // 2], *(before + word for word in finished), *short]:
        offers.setdefault(fold(offer), offer)
    return list(offers.values())[:limit]


def related(reader: Reader, dictionary: Dictionary, plan: Plan, hits: list[Hit]) -> list[str]:
    """Synonyms, then words that several hits show and that few other pages hold."""
    asked = {stem for text, factor in plan.readings.items() if factor == 1 for stem in tokens(text).loose}
    shown = Counter(word for hit in hits for word in dict.fromkeys(_words(f"{hit.title}\n{hit.snippet}", dictionary)))
    repeated = [word for word, times in shown.most_common() if times > 1 and not asked.issuperset(tokens(word).loose)]
    synonyms = [text for text, factor in plan.readings.items() if factor < 1]
    candidates = [*synonyms, *repeated[: 3 * RELATED_WORDS]]
    if not (asked and candidates):
        return []
    everywhere, *counts = reader.counts(
        [Where(), *(Match("body", "together", word) for word in candidates)], plan.scope
    )
    worth = {
        word: math.inf if word in synonyms else shown[word] * math.log(everywhere / count) ** 2
        for word, count in zip(candidates, counts, strict=True)
        if count and (word in synonyms or count <= max(everywhere / 3, len(hits) - 1))
    }
    forms: dict[tuple[str, ...], str] = {}
    for word in sorted(worth, key=lambda word: -worth[word]):
        forms.setdefault(tuple(tokens(word).loose), word)
    return list(forms.values())[:RELATED_WORDS]


def _pages(reader: Reader, scope: Where, field: str, begun: str) -> list[Scored]:
    beginning = Match(field, "phrase", begun) if UNSPACED_RUN.match(begun) else Prefix(field, begun)
    hits = reader.sample(Where(scope.required, scope.refused, beginning), PAGES_READ)
    # Spam is written to be offered to searchers.
    return [hit for hit in hits if SPAM.isdisjoint(hit.page.factors)]


def _words_beginning(hit: Scored, begun: str, dictionary: Dictionary) -> list[str]:
    """The page's first few words that begin so, as it spells them."""
    likely = (chunk for chunk in hit.chunks if chunk.may_introduce(begun))
    text = "\n".join([hit.page.title, *(chunk.read() for chunk in islice(likely, 0 if hit.page.nosnippet else 3))])
    folded, found = Folded(text), []
    for match in islice(re.finditer(re.escape(begun), folded.text), 20):
        start = match.start()
        if UNSPACED_RUN.match(begun):
            end = start + _chinese_length(folded.text[start : start + len(begun) + 8], len(begun), dictionary)
        elif (word := _WORD.match(folded.text, start)) and not (start and _WORD.match(folded.text[start - 1])):
            end = word.end()
        else:
            continue
        found.append(text[folded.original(start) : folded.original(end)].lower())
    return list(dict.fromkeys(found))


def _chinese_length(text: str, typed: int, dictionary: Dictionary) -> int:
    """To the end of the word that is being typed."""
    ends = accumulate(map(len, dictionary.cut(UNSPACED_RUN.findall(text)[0])))
    return next((end for end in ends if end >= typed), typed)


def _words(text: str, dictionary: Dictionary) -> Iterator[str]:
    for run in UNSPACED_RUN.findall(fold(text)):
        yield from (word for word in dictionary.cut(run) if len(word) > 1)
    for word in _WORD.findall(text.lower()):
        if len(word) > 2 and word[0].isalpha() and word not in ENGLISH_STOP_WORDS:
            yield word
