"""Works out what a site list would change, and then makes those changes in one transaction."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from engine.errors import BadInput
from engine.model import Site
from engine.operate import site_changes
from engine.operate.confirmation import NeedsConfirmation
from engine.operate.site_lists.entries import Entry, Listing
from engine.options import SiteOptions, plain_spaces
from engine.store.crawl import site_import, sites
from engine.store.database import Store
from engine.urls import without_scheme


@dataclass(slots=True)
class ImportPlan:
    """What a list would do to the store."""

    added: dict[str, SiteOptions] = field(default_factory=dict)  # by name
    changed: list[tuple[Site, dict[str, Any]]] = field(default_factory=list)
    unchanged: int = 0
    repeated: int = 0
    problems: dict[int, str] = field(default_factory=dict)  # by line


def plan_import(store: Store, listing: Listing) -> ImportPlan:
    with store.read() as db:
        planner = _Planner(sites.every(db), listing)
    for entry in listing.entries:
        try:
            planner.take(entry)
        except BadInput as error:
            planner.plan.problems.setdefault(entry.line, str(error))
    return planner.plan


def severe_losses(store: Store, plan: ImportPlan) -> list[str]:
    """A sentence for each site that the list would remove most of."""
    losses = []
    with store.read() as db:
        for site, values in plan.changed:
            try:
                site_changes.check_loss(db, site, values)
            except NeedsConfirmation as loss:
                losses.append(str(loss))
    return losses


def apply(store: Store, plan: ImportPlan, *, yes: bool = False) -> None:
    """Import the sites.

    Without `yes`, it raises NeedsConfirmation and changes nothing if most of a site would be removed.
    """
    if not yes and (losses := severe_losses(store, plan)):
        others = f" Most of {len(losses) - 1:,} more would go too; --dry-run names them." if len(losses) > 1 else ""
        raise NeedsConfirmation(losses[0] + others)
    with site_changes.transaction(store) as db:
        site_import.add(db, plan.added)
        for site, values in plan.changed:
            sites.change(db, sites.named(db, site.name), values)


class _Planner:
    """Matches entries to sites as `site add` does, by name and then by start URL, with no query for each."""

    def __init__(self, known: list[Site], listing: Listing) -> None:
        self.plan = ImportPlan(problems=dict(listing.problems))
        self._by_name = {site.name: site for site in known}
        self._by_start = {without_scheme(site.options.url): site for site in sorted(known, key=lambda site: -site.id)}
        self._listed_names = {_name(entry) for entry in listing.entries}
        self._numbers: Counter[str] = Counter()
        self._first_entries: dict[str, tuple[int, SiteOptions]] = {}  # by the name that a site has, or will get
        self._new_by_start: dict[str, str] = {}

    def take(self, entry: Entry) -> None:
        if site := self._known_site(entry):
            self._change(site, entry)
        elif entry.values.get("url"):
            self._add(entry)
        else:
            SiteOptions.parse({**entry.values, "url": "example.org"})  # a misspelt `url` is the likelier mistake
            raise BadInput("The url is missing.")

    def _known_site(self, entry: Entry) -> Site | None:
        name, url = _name(entry), entry.values.get("url")
        if name in self._by_name or not url or not self._by_start:
            return self._by_name.get(name)
        site = self._by_start.get(without_scheme(SiteOptions.parse({"url": url}).url))
        # A new name renames the site, unless the list keeps it under its old name too.
        return None if site and name and site.name in self._listed_names else site

    def _change(self, site: Site, entry: Entry) -> None:
        values = {option: value for option, value in entry.values.items() if (option, value) != ("name", site.name)}
        options = site.options.changed(values)
        if not self._is_first_entry(site.name, entry, options):
            return
        if options.name not in (None, site.name):
            self._is_first_entry(str(options.name), entry, options)
        if options.given() == site.options.given():
            self.plan.unchanged += 1
        else:
            self.plan.changed.append((site, values))

    def _add(self, entry: Entry) -> None:
        options = SiteOptions.parse(entry.values)
        start = without_scheme(options.url)
        name = options.name or self._new_by_start.get(start) or self._free_name(options.default_name())
        if self._is_first_entry(name, entry, options):
            self._new_by_start.setdefault(start, name)
            self.plan.added[name] = options

    def _is_first_entry(self, name: str, entry: Entry, options: SiteOptions) -> bool:
        """Record an entry, and say whether it is the first for its site. A later one that differs is bad input."""
        if name not in self._first_entries:
            self._first_entries[name] = entry.line, options
            return True
        line, earlier = self._first_entries[name]
        if _comparable(earlier) != _comparable(options):
            raise BadInput(f"Line {line} already gives the site {name!r}, with another URL or other options.")
        self.plan.repeated += 1
        return False

    def _free_name(self, wanted: str) -> str:
        name = wanted
        while name in self._by_name or name in self._listed_names or name in self._first_entries:
            self._numbers[wanted] += 1
            name = f"{wanted}-{self._numbers[wanted] + 1}"
        return name


def _name(entry: Entry) -> str:
    return plain_spaces(str(entry.values.get("name", ""))).strip()


def _comparable(options: SiteOptions) -> dict[str, Any]:
    return options.model_dump() | {"name": None, "url": without_scheme(options.url)}
