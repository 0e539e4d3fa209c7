"""Keeps each site's stored template up to date with its pages."""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import chain

from engine.model import Site
from engine.signals.templates import repeated_lines
from engine.signals.templates.repeated_lines import FEWEST_FOR_SITEWIDE, FEWEST_PAGES, WHOLE_SITE, PartSample
from engine.signals.templates.title_suffixes import find_suffixes
from engine.store.crawl import sites, snapshots
from engine.store.database import Connection, SiteIds, Store, chunks
from engine.store.signals import page_signals, templates
from engine.store.signals.page_signals import Stage
from engine.store.signals.templates import Member, SiteTemplate
from engine.urls import fingerprint
from engine.workers.second_process import SecondProcess

_WHOLE_SAMPLE, _PART_SAMPLE = 200, 50  # pages
_CHECKED_PAGES = 1000
_PARTS_AT_ONCE = 8


def learn_templates(store: Store, site_ids: SiteIds, second: SecondProcess) -> None:
    """Learn the templates of those of the sites that have changed pages."""
    with store.read() as db:
        changed = sites.by_ids(db, page_signals.sites_at_stage(db, site_ids, Stage.CHANGED))
    for site in changed.values():
        _learn_site(store, site, second)


def _learn_site(store: Store, site: Site, second: SecondProcess) -> None:
    """Learn again each part of the site whose sample has changed. If its lines differ, its pages count as changed."""
    learned = {}
    with store.read() as db:
        known, page_ids = templates.of_site(db, site.id), _pages_by_part(db, site)
        stamps = {part: template.stamp for part, template in known.items()}
        fewest = {WHOLE_SITE: FEWEST_FOR_SITEWIDE}
        parts = {part for part, ids in page_ids.items() if len(ids) >= fewest.get(part, FEWEST_PAGES)}
        if WHOLE_SITE in parts:
            sample, checked = _whole_sample(db, site, page_ids[WHOLE_SITE])
            if stamps.get(WHOLE_SITE) != (stamp := _stamp([*sample, *checked])):
                learned[WHOLE_SITE] = _learn_whole(db, sample, checked, stamp)
        samples = _changed_samples(db, {part: page_ids[part] for part in parts - {WHOLE_SITE}}, stamps)
        for found in second.map_ahead(repeated_lines.find_in_part, chunks(samples, _PARTS_AT_ONCE), _cost):
            learned |= {part: SiteTemplate(stamp, lines, {}, []) for part, stamp, lines in found}
        suffixes = find_suffixes(templates.members(db, site.id))
    dropped = known.keys() - parts
    changed = [part for part in (*learned, *dropped) if _lines(learned.get(part)) != _lines(known.get(part))]
    with store.write() as db:
        templates.replace(db, site.id, learned, dropped)
        templates.replace_suffixes(db, site.id, suffixes)
        affected = {page_id for part in changed for page_id in page_ids[part]}
        page_signals.assign(db, sorted(affected), stage=Stage.CHANGED)


def _pages_by_part(db: Connection, site: Site) -> "dict[int, array[int]]":
    """The ids of each part's pages, in the order of their URL hashes. A site may have too many to keep more of each."""
    page_ids: dict[int, array[int]] = defaultdict(lambda: array("q"))
    for member in templates.members(db, site.id):
        for part in repeated_lines.parts(member.url, member.language, site.options.url):
            page_ids[part].append(member.id)
    return page_ids


def _changed_samples(
    db: Connection, page_ids: Mapping[int, Sequence[int]], stamps: Mapping[int, int]
) -> Iterator[PartSample]:
    for part, ids in page_ids.items():
        sample = templates.members_by_ids(db, ids[:_PART_SAMPLE])
        if stamps.get(part) != (stamp := _stamp(sample)):
            packed = snapshots.packed_documents(db, [member.id for member in sample])
            yield PartSample(part, stamp, [blob for _, blob in packed])


def _cost(sample: PartSample) -> int:
    return sum(map(len, sample.documents))


def _stamp(sample: Sequence[Member]) -> int:
    return fingerprint(repr([member.stamp for member in sample]))


def _whole_sample(db: Connection, site: Site, page_ids: Sequence[int]) -> tuple[list[Member], list[Member]]:
    """The pages to learn a template from, and further pages that must have a line for it to count as sitewide.

    The sample comes in the order of URL hashes, so every crawl picks the same. The page with the shortest URL is put
    first. It is usually the home page, the best place to find a footer's text. Other pages with a layout of their own,
    such as a basket, tend to have short URLs too.
    """
    sample = templates.members_by_ids(db, page_ids[:_WHOLE_SAMPLE])
    shortest = nsmallest(_CHECKED_PAGES, templates.members(db, site.id), key=lambda one: (len(one.url), one.url))
    sampled = dict.fromkeys([*shortest[:1], *sample])
    return list(sampled), [member for member in shortest if member not in sampled]


def _learn_whole(db: Connection, sample: Sequence[Member], checked: Sequence[Member], stamp: int) -> SiteTemplate:
    stored = snapshots.documents(db, [member.id for member in sample])
    documents = {member.key: stored[member.id] for member in sample if member.id in stored}
    repeated = repeated_lines.find_repeated(list(documents.values()), WHOLE_SITE)
    if len(documents) < FEWEST_FOR_SITEWIDE:
        return SiteTemplate(stamp, repeated, {}, [])
    batches = (snapshots.documents(db, ids).values() for ids in chunks([member.id for member in checked], 50))
    return SiteTemplate(stamp, repeated, *repeated_lines.find_sitewide(documents, chain.from_iterable(batches)))


def _lines(template: SiteTemplate | None) -> tuple[object, ...]:
    return template[1:] if template else ([], {}, [])
