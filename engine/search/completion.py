"""Query completion and related words. Both come only from pages that the searcher may see, so they leak nothing."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, compress, islice, zip_longest
from typing import NamedTuple

from engine.index.backend import Reader, Scored
from engine.index.fields.text_fields import title_names
from engine.index.query import AnyWord, Match, Prefix, Where
from engine.search.page_words import PageWords, readable_text, verbatim
from engine.search.pinyin_lookup import chinese_for
from engine.search.query_parser import OPTION, PHRASE, WORD
from engine.search.query_plan import Plan, phrase
from engine.search.results import Hit
from engine.signals.prior import SPAM
from engine.text.dictionary import Dictionary
from engine.text.folding import Folded, fold
from engine.text.stop_words import ENGLISH_STOP_WORDS, is_stop_word
from engine.text.tokens import HAN_RUN, SPACED_LETTER, UNSPACED_RUN, tokens, words
from engine.text.word_forms import stems_of

PAGES_READ = 12
LONGEST_OFFER = 80
RELATED_WORDS = 8

_MOST_ENDINGS = 16
_MOST_SYLLABLES_APART = 4  # of pinyin that is typed with spaces
_LONGEST_ENDING = 8  # characters that complete a word in a script without spaces
_LETTER = f"(?:{SPACED_LETTER}|_)"
_WORD = re.compile(rf"{_LETTER}+(?:\.{_LETTER}+)*(?:\+\+|#)?")
_LAST_WORD = re.compile(rf"(?:{UNSPACED_RUN.pattern}|{_LETTER}(?:{_LETTER}|[.+#])*)$")
_OPERATOR = re.compile(r"-.*|.*:.*|OR|AND|NOT")
_QUOTED = re.compile('(?P<opening>["“„「＂])(?P<inside>[^"“”」＂]*)(?P<closing>["“”」＂]?)')
_CLOSING_QUOTES = {"“": "”", "„": "“", "「": "」"}
_KATAKANA_RUN = re.compile("[\u30a1-\u30ff\uff66-\uff9f]+")


class _Unfinished(NamedTuple):
    before: str  # as it was typed
    word: str  # folded

    @property
    def context(self) -> list[AnyWord]:
        """What a page must hold, besides the last word."""
        plain = (piece for piece in self.before.split() if not _OPERATOR.fullmatch(piece))
        return [AnyWord(word) for word in words(" ".join(plain)) if word not in ENGLISH_STOP_WORDS]

    @property
    def lead(self) -> str:
        """The words that must come right before the last one on a page.

        Empty for Chinese, where a space only separates keywords.
        """
        if quoted := _open_quote(self.before):
            return quoted["inside"]
        previous = "".join(self.before.split()[-1:])
        return "" if _OPERATOR.fullmatch(previous) or UNSPACED_RUN.match(self.word) or not words(previous) else previous


def complete(reader: Reader, dictionary: Dictionary, typed: str, scope: Where, limit: int) -> list[str]:
    """Ways to finish what is being typed: titles that begin so, endings of the last word, and Chinese for pinyin."""
    typed, pages = " ".join(typed.split()), PageWords(reader, scope)
    spelt = _as_spelt(pages, dictionary, typed, limit)
    chinese, is_likelier = _as_pinyin(pages, dictionary, typed, limit)
    turns = zip_longest(chinese, spelt) if is_likelier else zip_longest(spelt, chinese)
    offers: dict[str, str] = {}
    for offer in (offer for turn in turns for offer in turn if offer):
        offers.setdefault(fold(offer), _with_quote_closed(offer))
    return list(offers.values())[:limit]


def finish_last_word(reader: Reader, dictionary: Dictionary, typed: str, plan: Plan) -> str | None:
    """The query with its last word completed. None if that is a whole word already, or no word begins so."""
    if not (ends_with_words(plan) and plan.choices[-1][-1].scored and (last := _unfinished(typed))):
        return None
    # The pages that hold the query's other words know best. Where they have no such word, all pages are asked.
    for scope in dict.fromkeys([plan.filters.also(*last.context), plan.filters]):
        pages = PageWords(reader, scope)
        if pages.counts([phrase(last.word)])[0]:
            return None
        read = _pages_with(pages, "title", last.word) + _pages_with(pages, "body", last.word)
        for lead in (last.lead, ""):
            if endings := _endings(pages, dictionary, read, last.word, lead):
                # Prefer the shortest completion: a user who wants `splitlines` can type on, but one who wants `split`
                # can't.
                return _with_quote_closed(last.before + min(filter(endings[0].startswith, endings), key=len))
    return None


def related(reader: Reader, dictionary: Dictionary, plan: Plan, hits: list[Hit]) -> list[str]:
    """Synonyms, then words that several hits show and that few other pages hold."""
    language = hits[0].language if hits else None
    asked = {stem for text, factor in plan.readings.items() if factor == 1 for stem in _stems(text, language)}
    shown = Counter(word for hit in hits for word in dict.fromkeys(_words(hit, dictionary)))
    repeated = [
        word for word, times in shown.most_common() if times > 1 and not asked.issuperset(_stems(word, language))
    ]
    synonyms = [text for text, factor in plan.readings.items() if factor < 1]
    candidates = [*synonyms, *repeated[: 3 * RELATED_WORDS]]
    if not (asked and candidates):
        return []
    everywhere, *counts = reader.counts([Where(), *map(verbatim, candidates)], plan.scope)
    worth = {
        word: math.inf if word in synonyms else shown[word] * math.log(everywhere / count) ** 2
        for word, count in zip(candidates, counts, strict=True)
        if count and (word in synonyms or count <= max(everywhere / 3, len(hits) - 1))
    }
    forms: dict[tuple[str, ...], str] = {}
    for word in sorted(worth, key=lambda word: -worth[word]):
        forms.setdefault(_stems(word, language), word)
    return list(forms.values())[:RELATED_WORDS]


def ends_with_words(plan: Plan) -> bool:
    """Whether the query ends in ordinary words, and not in a filter such as a site, a file type or a date."""
    return bool(plan.choices) and plan.choices[-1][-1].kind in (WORD, PHRASE, OPTION, "intitle")


def _unfinished(typed: str) -> _Unfinished | None:
    folded = Folded(typed)
    last = _LAST_WORD.search(folded.text)
    return (
        _Unfinished(typed[: folded.original(last.start())], last[0]) if last and len(last[0]) <= LONGEST_OFFER else None
    )


def _open_quote(text: str) -> re.Match[str] | None:
    return next((quoted for quoted in _QUOTED.finditer(text) if not quoted["closing"]), None)


def _with_quote_closed(text: str) -> str:
    quoted = _open_quote(text)
    return text + _CLOSING_QUOTES.get(quoted["opening"], quoted["opening"]) if quoted else text


def _as_spelt(pages: PageWords, dictionary: Dictionary, typed: str, limit: int) -> list[str]:
    """Titles that begin as typed, then ways to finish the last word."""
    if not (last := _unfinished(typed)):
        return []
    pages = PageWords(pages.reader, pages.scope.also(*last.context))
    read = _pages_with(pages, "title", last.word)
    titles = [title_names(hit.page.title)[-1].strip() for hit in read]
    whole = sorted((title for title in titles if fold(title).startswith(fold(typed))), key=len)
    if len(whole) < limit:
        read += _pages_with(pages, "body", last.word)
    finished = _endings(pages, dictionary, read, last.word, last.lead)
    short = [title for title in whole if len(title) <= LONGEST_OFFER]
    return [*short[: limit // 2], *(last.before + word for word in finished), *short]


def _endings(pages: PageWords, dictionary: Dictionary, read: list[Scored], begun: str, lead: str = "") -> list[str]:
    """Whole words that begin so, and that some page has right after `lead`: the operator's own, then the commonest."""
    own = [word for key, word in dictionary.words.items() if key.startswith(begun)][:_MOST_ENDINGS]
    seen = Counter(word for hit in read for word in _words_beginning(hit, begun, lead, dictionary))
    held = compress(own, pages.counts([phrase(word) for word in own]))
    endings = [*held, *(word for word, _ in seen.most_common(_MOST_ENDINGS))]
    if not lead:
        return endings
    return list(compress(endings, pages.counts([phrase(f"{lead} {word}", ("title", "body")) for word in endings])))


def _as_pinyin(pages: PageWords, dictionary: Dictionary, typed: str, limit: int) -> tuple[list[str], bool]:
    """Chinese completions for the last words read as pinyin, and whether they are commoner than completions of the
    letters.
    """
    pieces = typed.split()
    for start in range(max(len(pieces) - _MOST_SYLLABLES_APART, 0), len(pieces)):
        before, sounds = "".join(f"{piece} " for piece in pieces[:start]), " ".join(pieces[start:])
        found = chinese_for(pages, dictionary, sounds) or chinese_for(pages, dictionary, sounds, unfinished=True)
        if real := [one for one in found if len(dictionary.cut(one)) < len(one)][: limit // 2 + 1]:
            begun = phrase(sounds) if " " in sounds else Prefix("body", fold(sounds))
            as_chinese, as_spelt = pages.counts([verbatim(real[0]), begun])
            # The last syllable may be the first of a longer word.
            written = [pages.as_written(one) or one for one in real if len(dictionary.cut(one)[-1]) > 1]
            longer = _as_spelt(pages, dictionary, pages.as_written(real[0]) or real[0], limit)
            return [before + offer for offer in (*written, *longer)], as_chinese > as_spelt
    return [], False


def _pages_with(pages: PageWords, field: str, begun: str) -> list[Scored]:
    if field == "body" and len(begun) == 1 and not UNSPACED_RUN.match(begun):
        return []  # too many words begin with one letter
    beginning = Match(field, "phrase", begun) if UNSPACED_RUN.match(begun) else Prefix(field, begun)
    hits = pages.reader.sample(Where(pages.scope.required, pages.scope.refused, beginning), PAGES_READ)
    # Leave out spam pages, whose words are written to attract searchers.
    return [hit for hit in hits if SPAM.isdisjoint(hit.page.factors)]


def _words_beginning(hit: Scored, begun: str, lead: str, dictionary: Dictionary) -> list[str]:
    """The page's first few words that begin so and follow the last word of `lead`, as it spells them."""
    folded, found = Folded(readable_text(hit, begun)), []
    previous = "".join(re.escape(word) + r"\W*" for word in re.findall(r"\w+", fold(lead))[-1:])
    for match in islice(re.finditer(f"{previous}({re.escape(begun)})", folded.text), 20):
        start = match.start(1)
        if UNSPACED_RUN.match(begun):
            end = _end_of_unspaced_word(folded, *match.span(1), dictionary)
        elif (word := _WORD.match(folded.text, start)) and not (start and _WORD.match(folded.text[start - 1])):
            end = folded.original(word.end())
        else:
            continue
        found.append(folded.source[folded.original(start) : end].lower())
    return [word for word in dict.fromkeys(found) if not _is_stop_word(word, hit.page.stemmed_in)]


def _end_of_unspaced_word(folded: Folded, start: int, typed_end: int, dictionary: Dictionary) -> int:
    """Where the word that is being typed ends in the original. Only Chinese has a dictionary that tells."""
    if katakana := _KATAKANA_RUN.match(folded.source, folded.original(typed_end - 1)):
        return katakana.end()
    farthest = typed_end + _LONGEST_ENDING
    if (han := HAN_RUN.match(folded.text, start, farthest)) and han.end() >= typed_end:
        ends = accumulate(map(len, dictionary.cut(han[0])), initial=start)
        return folded.original(next(end for end in ends if end >= typed_end))
    run = UNSPACED_RUN.match(folded.text, start, farthest)
    return folded.original(run.end() if run and run.end() < farthest else typed_end)


def _words(hit: Hit, dictionary: Dictionary) -> Iterator[str]:
    """The words of a hit's title and snippet that could be added to a query, as it writes them."""
    folded = Folded(text := f"{hit.title}\n{hit.snippet}")
    for run in HAN_RUN.finditer(folded.text):
        start = run.start()
        for word in dictionary.cut(run[0]):
            if len(word) > 1:
                yield text[folded.original(start) : folded.original(start + len(word))]
            start += len(word)
    for word in (*_WORD.findall(text.lower()), *_KATAKANA_RUN.findall(text)):
        if len(word) > 2 and word[0].isalpha() and not _is_stop_word(word, hit.language):
            yield word


def _stems(text: str, language: str | None) -> tuple[str, ...]:
    """What the other forms of the text's words have in common with them."""
    return tuple(stem for word in text.lower().split() for stem in stems_of(word, language)[:1] or tokens(word).loose)


def _is_stop_word(word: str, language: str | None) -> bool:
    return word in ENGLISH_STOP_WORDS or is_stop_word(word, language)
