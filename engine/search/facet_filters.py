"""The filters that a searcher has chosen, as one condition for each facet.

Values of one facet are alternatives. A facet's other values are counted without its own condition.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from engine.document import Kind
from engine.errors import BadInput, unknown
from engine.field_specs import BUILT_IN_FIELDS, FieldSpec
from engine.index.fields.registry import FACETS
from engine.index.query import AnyOf, InRange, Is, Query, Where
from engine.search import field_conditions
from engine.search.query_parser import FIELD, Choice, Term
from engine.search.results import SearchRequest

Fields = Mapping[str, FieldSpec]

FOLDER = "folder"  # a filter that is no facet: it means what `site:` means in a query

_KIND = "kind"  # no facet: a kind such as "image" narrows the facet of file types too
_FILETYPES = {"htm": "html", "jpg": "jpeg", "jpeg": "jpg", "tif": "tiff", "md": "markdown", "text": "txt"}
_CHINESE = {"zh-cn": "zh-hans", "zh-sg": "zh-hans", "zh-tw": "zh-hant", "zh-hk": "zh-hant"}


def chosen_facets(request: SearchRequest, choices: list[Choice], fields: Fields) -> dict[str, Query]:
    """The facet values chosen in the request's parameters and query. Raises BadInput for an unusable parameter."""
    values: dict[str, list[Query]] = defaultdict(list)
    for name, text in requested_filters(request):
        if name == FOLDER:
            continue
        is_kind = name == "filetype" and text.lower() in list(Kind)
        values[f"{name}:{_KIND}" if is_kind else name].append(_requested_condition(name, text, fields))
    for choice in filter(is_facet_choice, choices):
        values[choice[0].field] += [field_condition(term, fields) for term in choice]
    return {name: _combined(conditions) for name, conditions in values.items()}


def requested_filters(request: SearchRequest) -> Iterator[tuple[str, str]]:
    yield from ((name, value) for name in FACETS if (value := getattr(request, name)))
    for written in request.filters:
        name, _, value = written.partition(":")
        if not value.strip():
            raise BadInput(f"Bad filter {written!r}: it should be NAME:VALUE.")
        yield name.strip().lower(), value


def folder_choices(request: SearchRequest) -> list[Choice]:
    return [(Term("site", text.strip(), (0, 0)),) for name, text in requested_filters(request) if name == FOLDER]


def is_facet_choice(choice: Choice) -> bool:
    """Whether some terms of a query only choose values of one field, as a click on its facet does."""
    return all(
        term.kind == FIELD and term.field == choice[0].field and not (term.refused or term.insisted) for term in choice
    )


def field_condition(term: Term, fields: Fields) -> Query:
    return _requested_condition(term.field, term.text, fields)


def normalized_language(tag: str) -> str:
    """In lower case, and for Chinese with the script in place of the region."""
    tag = tag.lower().replace("_", "-")
    return _CHINESE.get(tag, tag)


def language_condition(tag: str) -> Is:
    tag = normalized_language(tag)
    return Is("languages", (tag if tag.startswith("zh-han") else tag.partition("-")[0],))


def filetype_condition(name: str) -> Query:
    name = name.lower().lstrip(".")
    return AnyOf((Is("filetype", (name, _FILETYPES.get(name, name))), Is("kind", (name,))))


def _requested_condition(name: str, text: str, fields: Fields) -> Query:
    if name == "language":
        return language_condition(text)
    if name == "filetype":
        return filetype_condition(text)
    spec = fields.get(name) or BUILT_IN_FIELDS.get(name)
    if name in FACETS:
        # A page may have a category of its own, beside that of its site.
        own = field_conditions.condition(spec, text) if spec else None
        return AnyOf((Is(name, (text,)), own)) if own else Is(name, (text,))
    if not spec:
        filterable = (one.name for one in {**BUILT_IN_FIELDS, **fields}.values() if one.is_filterable)
        raise BadInput(unknown("field", name, {*FACETS, *filterable}))
    return _checked_condition(spec, text)


def _checked_condition(spec: FieldSpec, text: str) -> Query:
    if not spec.is_filterable:
        raise BadInput(f"Pages can't be filtered by {spec.name}, since its type is {spec.type}.")
    if (condition := field_conditions.condition(spec, text)) is None:
        raise BadInput(f"Bad filter {spec.name}:{text}. {field_conditions.advice(spec)}")
    return condition


def _combined(conditions: list[Query]) -> Query:
    """One condition for a facet: a page must match any of the values and ranges, and all limits such as >10 and <20."""
    limits = [one for one in conditions if _is_limit(one)]
    either = tuple(one for one in conditions if not _is_limit(one))
    return Where((*limits, AnyOf(either)) if either else tuple(limits))


def _is_limit(condition: Query) -> bool:
    return isinstance(condition, InRange) and None in (condition.low, condition.high)
