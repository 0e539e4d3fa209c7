"""The facets as the search page shows them: each value with a link that turns it on or off."""

from dataclasses import dataclass
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from engine.field_specs import FieldType, keyword_key
from engine.index.fields.registry import FACETS
from engine.search.facet_filters import Fields
from engine.search.results import Results

router = APIRouter(include_in_schema=False)

TABS = ("image", "document")  # values of `filetype` that the page shows as tabs, and not as filters
_UNLISTED = ("sku",)  # nobody picks one from a list
_RANGE_PARTS = ("range", "low", "high")


@dataclass(frozen=True, slots=True)
class Option:
    facet: str
    value: str
    query: str  # the query string of the same search with this value turned on, or off if it is chosen
    is_chosen: bool
    count: int | None = None


@dataclass(frozen=True, slots=True)
class Facet:
    name: str
    type: FieldType
    options: list[Option]


class FacetPanel:
    def __init__(self, request: Request, results: Results, fields: Fields) -> None:
        self._results, self._fields = results, fields
        asked = [pair for pair in request.query_params.multi_items() if pair[0] != "page"]
        self.parameters = asked if "q" in dict(asked) else [("q", ""), *asked]
        self.filters = [pair for pair in asked if _choice(pair)]

    @property
    def chosen(self) -> list[Option]:
        choices = dict.fromkeys(filter(None, map(_choice, self.filters)))
        return [self._option(name, value) for name, value in choices if not (name == "filetype" and value in TABS)]

    @property
    def facets(self) -> list[Facet]:
        """The facets to show, page fields first. One that can't narrow the results is left out."""
        facets = []
        for name in sorted(self._results.facets, key=FACETS.__contains__):
            options = [self._option(name, one.value, one.count) for one in self._results.facets[name]]
            narrows = any(one.is_chosen or one.count != self._results.total for one in options)
            if name in FACETS and options:
                facets.append(Facet(name, FieldType.KEYWORD, options))
            elif narrows and name not in _UNLISTED and name in self._fields:
                facets.append(Facet(name, self._fields[name].type, options))
        return facets

    @property
    def sorted_fields(self) -> list[tuple[str, FieldType]]:
        """The numbers and dates that the results have."""
        specs = (self._fields[name] for name in self._results.facets if name in self._fields)
        return [(spec.name, spec.type) for spec in specs if spec.is_ordered]

    def _option(self, name: str, value: str, count: int | None = None) -> Option:
        others = [pair for pair in self.parameters if not _chooses(pair, name, value)]
        is_chosen = len(others) < len(self.parameters)
        if not is_chosen:
            # Of a repeated parameter the page takes the last for its tab, so the new one goes before the others.
            at = next((at for at, pair in enumerate(others) if pair[0] == name), len(others))
            others.insert(at, (name, value) if name in FACETS else ("filter", f"{name}:{value}"))
        return Option(name, value, urlencode(others), is_chosen, count)


@router.get("/range")
def choose_range(request: Request, range: str, low: str = "", high: str = "") -> Response:
    """Turns the two boxes under a number's facet into a filter, in place of the ranges that were chosen."""
    kept = [pair for pair in request.query_params.multi_items() if pair[0] not in _RANGE_PARTS]
    kept = [pair for pair in kept if (_choice(pair) or ("",))[0] != range]
    added = [("filter", f"{range}:{low}..{high}")] if low or high else []
    return RedirectResponse(f"/?{urlencode(kept + added)}", 303)


def _choice(parameter: tuple[str, str]) -> tuple[str, str] | None:
    """The facet and the value that a parameter chooses."""
    name, value = parameter
    if name == "filter":
        name, _, value = value.partition(":")
        return (name.strip().lower(), value) if value else None
    return parameter if name in FACETS and value else None


def _chooses(parameter: tuple[str, str], name: str, value: str) -> bool:
    choice = _choice(parameter)
    return choice is not None and choice[0] == name and keyword_key(choice[1]) == keyword_key(value)
