"""Counts the results by the values of their fields."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from engine.field_specs import FieldSpec, FieldType, keyword_key
from engine.index.backend import Reader
from engine.index.fields import page_field_encoding
from engine.index.fields.registry import FACETS
from engine.index.query import Query
from engine.search.facet_filters import Fields
from engine.search.facet_ranges import ranges
from engine.search.results import FacetValue

FACET_VALUES = 50  # the commonest that are given

Counts = dict[str, Counter[str]]  # by the name of a facet


def count_facets(
    reader: Reader,
    fields: Fields,
    results: Sequence[Query],
    chosen: Collection[str],
    results_without: Callable[[str], Sequence[Query]],
) -> dict[str, list[FacetValue]]:
    """Count the results for each facet value.

    `results` are queries that together match all results. `results_without` gives them without one facet's filter.
    """
    specs = {name: spec for name, spec in fields.items() if spec.is_filterable and name not in FACETS}
    names = [*FACETS, *specs]
    counts = _count(reader, results, names, specs)
    # A chosen value is listed even where it is not among the commonest, since it is counted with the filter too.
    present = {name: set(counts[name]) for name in chosen if name in names}
    for name in present:
        counts[name] |= _count(reader, results_without(name), [name], specs)[name]
    facets = {name: _values(specs.get(name), counts[name], present.get(name, ())) for name in names}
    return {name: values for name, values in facets.items() if values or name in FACETS}


def _count(reader: Reader, queries: Sequence[Query], names: list[str], specs: Mapping[str, FieldSpec]) -> Counts:
    sources = {name: _source(specs[name]) if name in specs else name for name in names}
    totals: Counts = defaultdict(Counter)
    for query in queries:
        for source, values in reader.facets(query, list(dict.fromkeys(sources.values()))).items():
            totals[source].update(values)
    counts: Counts = defaultdict(Counter)
    for band, count in totals[page_field_encoding.BANDS].items():
        name, _, value = band.partition(":")
        counts[name][value] = count
    counts.update({name: totals[source] for name, source in sources.items() if source != page_field_encoding.BANDS})
    return counts


def _source(spec: FieldSpec) -> str:
    return page_field_encoding.BANDS if spec.is_ordered else page_field_encoding.value_field(spec.name)


def _values(spec: FieldSpec | None, counts: Counter[str], kept: Collection[str]) -> list[FacetValue]:
    if spec and spec.type is FieldType.NUMBER:
        return ranges(counts)
    if spec and spec.type is FieldType.DATE:
        return [FacetValue(year, counts[year]) for year in sorted(counts, reverse=True)]
    ordered = _commonest_first(_in_one_spelling(counts) if spec else counts)
    rare = [value for value in ordered[FACET_VALUES:] if value[0] in kept] if len(kept) <= FACET_VALUES else []
    return [FacetValue(*value) for value in ordered[:FACET_VALUES] + rare]


def _in_one_spelling(counts: Counter[str]) -> Mapping[str, int]:
    """Merge the counts of values that filters treat as equal, such as Acme and ACME, under the commoner spelling."""
    spellings: dict[str, str] = {}
    merged: dict[str, int] = defaultdict(int)
    for value, count in _commonest_first(counts):
        merged[spellings.setdefault(keyword_key(value), value)] += count
    return merged


def _commonest_first(counts: Mapping[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
