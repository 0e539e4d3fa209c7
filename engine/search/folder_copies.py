"""A filter for a folder also finds a page by its exact duplicates there. The hit then has the duplicate's URL."""

from collections.abc import Sequence

from engine.index.fields.filter_fields import places_of
from engine.search.query_plan import Plan, place_names
from engine.search.results import Hit
from engine.store.crawl import page_aliases
from engine.store.database import Store


def move_into_folders(store: Store, plan: Plan, hits: Sequence[Hit]) -> None:
    terms = (term for choice in plan.choices for term in choice if term.kind == "site" and not term.refused)
    if not (wanted := {name for term in terms for name in place_names(term.text)}):
        return
    outside = [hit for hit in hits if wanted.isdisjoint([hit.site.lower(), *places_of(hit.url)])]
    with store.read() as db:
        duplicates = page_aliases.duplicate_urls(db, [hit.id for hit in outside])
    for hit in outside:
        if url := next((url for url in duplicates.get(hit.id, ()) if not wanted.isdisjoint(places_of(url))), None):
            hit.section_url = hit.section_url and url + hit.section_url.removeprefix(hit.url)
            for section in hit.sections:
                section.url = url + section.url.removeprefix(hit.url)
            hit.url = url
