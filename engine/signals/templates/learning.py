"""Keeps each site's stored template up to date with its pages."""

from collections import defaultdict
from collections.abc import Sequence
from heapq import nsmallest
from itertools import chain

from engine.model import Site
from engine.signals.templates import repeated_lines
from engine.signals.templates.repeated_lines import FEWEST_FOR_SITEWIDE, FEWEST_PAGES, WHOLE_SITE
from engine.signals.templates.title_suffixes import find_suffixes
from engine.store.crawl import sites, snapshots
from engine.store.database import Connection, SiteIds, Store, chunks
from engine.store.signals import page_signals, templates
from engine.store.signals.page_signals import Stage
from engine.store.signals.templates import Member, SiteTemplate
from engine.urls import fingerprint

_CHECKED_PAGES = 1000


def learn_templates(store: Store, site_ids: SiteIds) -> None:
    """Learn the templates of those of the sites that have changed pages."""
    with store.read() as db:
        changed = sites.by_ids(db, page_signals.sites_at_stage(db, site_ids, Stage.CHANGED))
    for site in changed.values():
        _learn_site(store, site)


def _learn_site(store: Store, site: Site) -> None:
    """Learn again each part of the site whose sample has changed. If its lines differ, its pages count as changed."""
    members: dict[int, list[Member]] = defaultdict(list)
    learned = {}
    with store.read() as db:
        known = templates.of_site(db, site.id)
        for member in templates.members(db, site.id):
            for part in repeated_lines.parts(member.url, member.language, site.options.url):
                members[part].append(member)
        fewest = {part: FEWEST_FOR_SITEWIDE if part == WHOLE_SITE else FEWEST_PAGES for part in members}
        parts = {part for part in members if len(members[part]) >= fewest[part]}
        for part in parts:
            sample, checked = _sample(members[part], part)
            stamp = fingerprint(repr([member.stamp for member in (*sample, *checked)]))
            if part not in known or known[part].stamp != stamp:
                learned[part] = _learn_part(db, sample, checked, part, stamp)
    dropped = known.keys() - parts
    changed = [part for part in (*learned, *dropped) if _lines(learned.get(part)) != _lines(known.get(part))]
    suffixes = find_suffixes(members[WHOLE_SITE])
    with store.write() as db:
        templates.replace(db, site.id, learned, dropped)
        templates.replace_suffixes(db, site.id, suffixes)
        page_signals.assign(db, {member.id for part in changed for member in members[part]}, stage=Stage.CHANGED)


def _sample(members: Sequence[Member], part: int) -> tuple[list[Member], list[Member]]:
    """The pages to learn a template from, and further pages that must have a line for it to count as sitewide.

    The sample comes in the order of URL hashes, so every crawl picks the same. The page with the shortest URL is put
    first. It is usually the home page, the best place to find a footer's text. Other pages with a layout of their own,
    such as a basket, tend to have short URLs too.
    """
    sample = list(members[: repeated_lines.sample_size(part)])
    if part != WHOLE_SITE:
        return sample, []
    shortest = nsmallest(_CHECKED_PAGES, members, key=lambda member: (len(member.url), member.url))
    sampled = dict.fromkeys([shortest[0], *sample])
    return list(sampled), [member for member in shortest if member not in sampled]


def _learn_part(
    db: Connection, sample: Sequence[Member], checked: Sequence[Member], part: int, stamp: int
) -> SiteTemplate:
    stored = snapshots.documents(db, [member.id for member in sample])
    documents = {member.key: stored[member.id] for member in sample if member.id in stored}
    repeated = repeated_lines.find_repeated(list(documents.values()), part)
    if part != WHOLE_SITE or len(documents) < FEWEST_FOR_SITEWIDE:
        return SiteTemplate(stamp, repeated, {}, [])
    batches = (snapshots.documents(db, ids).values() for ids in chunks([member.id for member in checked], 50))
    return SiteTemplate(stamp, repeated, *repeated_lines.find_sitewide(documents, chain.from_iterable(batches)))


def _lines(template: SiteTemplate | None) -> tuple[object, ...]:
    return template[1:] if template else ([], {}, [])
