"""Turns a search request into a query for the index."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import chain, filterfalse, islice, product
from typing import cast
from urllib.parse import unquote

from engine.index.backend import Reader
from engine.index.fields.filter_fields import url_id
from engine.index.fields.registry import TEXT_FIELDS
from engine.index.fields.sort_fields import BOOST, QUESTION_BOOST
from engine.index.fields.text_fields import PAGE_EXTENSION
from engine.index.query import (
    EMBEDDED,
    AnyOf,
    AnyWord,
    BestOf,
    Between,
    Boosted,
    Is,
    Match,
    Order,
    PageScores,
    Query,
    Where,
)
from engine.index.ranking_profile import Profile
from engine.index.scoring import look_up_clauses, question_clauses, text_match
from engine.search import facet_filters, query_parser
from engine.search.facet_filters import Fields, filetype_condition, language_condition
from engine.search.known_fields import order_of
from engine.search.page_words import PageWords
from engine.search.query_parser import Choice, Term
from engine.search.results import SearchRequest, Span
from engine.search.rewording import other_wordings, with_options, writing_option
from engine.search.visibility import Visibility
from engine.store.users.pins import Pin
from engine.text.dictionary import Dictionary
from engine.text.query_kind import QueryKind, kind_of
from engine.text.stop_words import content_words
from engine.text.tokens import MOST_TOKENS, marked, tokens, words
from engine.urls import resolve

# Each reading of a query repeats all its clauses, and a cluster takes 1,024.
MOST_READINGS = 8
READING_TOKENS = 24

_URL = re.compile(r"\s*(https?://\S+)\s*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Plan:
    choices: list[Choice]
    readings: dict[str, float]  # the query's words, for each choice of OR and each synonym, and what each counts
    visible: Where  # the pages that the searcher may see
    scope: Where  # those that the request and the operators allow
    filters: Where  # the same, whatever words they hold
    kind: QueryKind
    content_words: str  # of all readings, for highlighting
    clauses: list[tuple[Match, ...]]  # what scores each reading
    match: Where  # the pages in scope that match, scored by their text match
    boosts: dict[str, tuple[tuple[Is, float], ...]]  # by name
    address: str | None  # the query, if it is a URL
    chosen_facets: dict[str, Query]  # the conditions of `scope` that choose values of a facet, by its name
    order: Order | None  # None is by score
    # Fusion sets these, and adds the retrievers' scores to `match`.
    retrieved: dict[str, PageScores] = field(default_factory=dict)  # by the retriever's name
    passages: dict[int, Span] = field(default_factory=dict)  # where a retriever's pages matched

    @property
    def text(self) -> str:
        return query_parser.scored_text(self.choices)

    @property
    def query(self) -> Query:
        return reduce(Boosted, self.boosts.values(), cast(Query, self.match))

    @property
    def boost_field(self) -> str:
        return QUESTION_BOOST if self.kind is QueryKind.QUESTION else BOOST

    def without_facet(self, name: str) -> "Plan":
        """The same search, with no value of this facet chosen."""

        def relaxed(where: Where) -> Where:
            return replace(where, required=tuple(one for one in where.required if one is not self.chosen_facets[name]))

        return replace(self, scope=relaxed(self.scope), filters=relaxed(self.filters), match=relaxed(self.match))


def plan(
    request: SearchRequest,
    visibility: Visibility,
    profile: Profile,
    dictionary: Dictionary,
    reader: Reader,
    fields: Fields,
    pins: tuple[Pin, ...] = (),
    media: bool = False,
) -> Plan:
    """Plan a search. `media` includes images and other files that are only embedded in pages."""
    visible, languages = visibility.where(request.query), reader.languages()
    pages = PageWords(reader, visible)
    choices = with_options(pages, request.query, query_parser.parse(request.query, fields))
    choices = [*facet_filters.folder_choices(request), *choices]
    chosen = facet_filters.chosen_facets(request, choices, fields)
    media = media or _names_filetype(request, choices)
    allowed = (visible if media else visible.without(EMBEDDED)).also(*chosen.values())
    scope = _narrowed(allowed, choices, fields)
    kind = QueryKind.QUESTION if request.mode == "meaning" else _kind(choices)
    readings = _readings(choices, dictionary, pages, profile)
    scored = [_scored(text, factor, kind, profile, languages) for text, factor in readings.items()]
    matches = [_text_match(clauses, words, profile) for clauses, words in scored]
    matches += _by_file_name(query_parser.scored_text(choices), profile)
    operators = [choice for choice in choices if not any(term.scored for term in choice)]
    return Plan(
        choices=choices,
        readings=readings,
        visible=visible,
        scope=scope,
        filters=_narrowed(allowed, operators, fields),
        kind=kind,
        content_words=" ".join(words for _, words in scored),
        clauses=[clauses for clauses, _ in scored],
        match=replace(scope, scored=_best(matches)) if request.similar_to is None else visible,
        boosts=_boosts(request, profile, pins),
        address=resolve(url[1], url[1]) if (url := _URL.fullmatch(request.query)) else None,
        chosen_facets=chosen,
        order=order_of(request.sort, fields),
    )


def _kind(choices: list[Choice]) -> QueryKind:
    """The kind of a query. One with quotes, OR or required words is a look-up, however long it is."""
    if any(term.scored and (term.required or len(choice) > 1) for choice in choices for term in choice):
        return QueryKind.LOOK_UP
    return kind_of(query_parser.scored_text(choices))


def _scored(
    text: str, factor: float, kind: QueryKind, profile: Profile, languages: tuple[str, ...]
) -> tuple[tuple[Match, ...], str]:
    """The clauses that score one reading, and its words that can make a page match."""
    if kind is not QueryKind.QUESTION:
        return look_up_clauses(text, profile, factor), text
    content = content_words(text, languages)
    return question_clauses(text, content, profile, factor), content


def _text_match(clauses: tuple[Match, ...], text: str, profile: Profile) -> Where:
    return text_match(clauses, text, profile, has_symbols=bool(marked(text)))


def every_word(readings: dict[str, float]) -> Query:
    return AnyOf(tuple(Where(tuple(map(AnyWord, words(text)[: MOST_TOKENS // 2]))) for text in readings))


def _by_file_name(text: str, profile: Profile) -> list[Where]:
    """Extra clauses for a query such as `setup.html`, since the index holds a page's path without its extension."""
    name = PAGE_EXTENSION.sub("", text)
    if name == text or " " in text or not words(name):
        return []
    return [_text_match(look_up_clauses(name, profile), name, profile).also(Match("url_words", "phrase", name))]


def _best(matches: list[Where]) -> Query | None:
    return BestOf(tuple(matches)) if len(matches) > 1 else next(iter(matches), None)


def _readings(choices: list[Choice], dictionary: Dictionary, pages: PageWords, profile: Profile) -> dict[str, float]:
    options = [texts for choice in choices if (texts := [term.text for term in choice if term.scored])]
    if not options:
        return {}
    readings = {" ".join(texts): 1.0 for texts in islice(product(*options), MOST_READINGS + 1)}
    if len(readings) > MOST_READINGS or (len(readings) > 1 and _size(readings) > READING_TOKENS):
        return {query_parser.scored_text(choices): 1.0}
    texts = list(readings) if profile.synonym else []
    reworded = (other for text in texts for other in chain(dictionary.rewordings(text), other_wordings(pages, text)))
    for other in list(islice(reworded, MOST_READINGS)):
        if _size([*readings, other]) <= READING_TOKENS:
            readings.setdefault(other, profile.synonym)
    return readings


def _size(texts: Iterable[str]) -> int:
    return sum(len(tokens(text).loose) for text in texts)


def _names_filetype(request: SearchRequest, choices: list[Choice]) -> bool:
    typed = any(term.kind == "filetype" and not term.refused for choice in choices for term in choice)
    return typed or "filetype" in dict(facet_filters.requested_filters(request))


def _narrowed(scope: Where, choices: list[Choice], fields: Fields) -> Where:
    """The pages of `scope` that pass the query's operators and hold its required words."""
    # No page is on two sites, so `site:a site:b` can only mean either.
    either: dict[str, list[Query]] = defaultdict(list)
    for choice in filterfalse(facet_filters.is_facet_choice, choices):
        if all(term.kind == query_parser.WORD and not (term.required or term.refused) for term in choice):
            continue  # an ordinary word only scores
        holding = [_holds(term, fields) for term in choice]
        conditions = [Where(refused=(one,)) if term.refused else one for term, one in zip(choice, holding, strict=True)]
        if len(choice) == 1 and choice[0].refused:
            scope = scope.without(*holding)
        elif len(choice) == 1 and choice[0].kind in ("site", "lang", "filetype"):
            either[choice[0].kind] += conditions
        elif any(term.required for term in choice):
            scope = scope.also(AnyOf(tuple(conditions)))
    return scope.also(*(AnyOf(tuple(conditions)) for conditions in either.values()))


def _holds(term: Term, fields: Fields) -> Query:
    match term.kind:
        case "site":
            # Excluding a folder does not exclude the pages that only have a duplicate in it.
            searched = ("places",) if term.refused else ("places", "duplicate_places")
            return AnyOf(tuple(Is(name, place_names(term.text)) for name in searched))
        case "lang":
            return language_condition(term.text)
        case "filetype":
            return filetype_condition(term.text)
        case "before":
            return Between("date", high=query_parser.day(term.text))
        case "after":
            return Between("date", low=query_parser.day(term.text))
        case query_parser.OPTION:
            return writing_option(term)
        case query_parser.FIELD:
            return facet_filters.field_condition(term, fields)
        case _:
            return phrase(term.text, ("title",) if term.kind == "intitle" else TEXT_FIELDS)


def place_names(typed: str) -> tuple[str, str]:
    """The value of `site:` as a site's name, and as a host or a folder."""
    name = typed.lower()
    return name, unquote(re.sub(r"^https?://|^\*?\.", "", name)).rstrip("/")


def phrase(text: str, fields: Iterable[str] = TEXT_FIELDS) -> Query:
    # Loose tokens have the positions, and only exact ones tell C++ from C.
    return AnyOf(
        tuple(
            Where((Match(name, "phrase", text), *(Match(name, "exact", token) for token in marked(text))))
            for name in fields
        )
    )


def _boosts(request: SearchRequest, profile: Profile, pins: tuple[Pin, ...]) -> dict[str, tuple[tuple[Is, float], ...]]:
    boosts = {}
    if by_page := {url_id(pin.url): pin.boost for pin in pins if pin.boost}:
        boosts["boost"] = tuple((Is("url_id", (page,)), factor) for page, factor in by_page.items())
    if request.favoured_sites:
        boosts["favoured_site"] = tuple(
            (Is("site", (site,)), profile.favoured_site**liking) for site, liking in request.favoured_sites
        )
    if request.favoured_language:
        boosts["favoured_language"] = ((language_condition(request.favoured_language), profile.favoured_language),)
    return boosts
