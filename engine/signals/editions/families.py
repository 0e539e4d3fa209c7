"""Groups a site's pages into families: one page in all its versions and languages, the default edition first."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from engine import version_names
from engine.signals.editions import folders
from engine.signals.editions.folders import Placed, path_of, primary_language, title_without_version
from engine.store.signals.editions import Edition, SitePage
from engine.urls import fingerprint

Key = TypeVar("Key")


@dataclass(frozen=True, slots=True, eq=False)
class _Member:
    placed: Placed
    declared: Sequence[str]  # the versions that its meta tags give, as far as they are believed
    language: str | None

    @property
    def page(self) -> SitePage:
        return self.placed.page

    @property
    def version(self) -> str | None:
        """What results call its version."""
        return next(iter(self.declared), self.placed.version_folder)

    @property
    def tree(self) -> Hashable:
        """A key that is equal for all pages of one version."""
        return self.placed.version_parent, self.placed.version_folder or self.version

    @property
    def edition(self) -> Hashable:
        """The page's version and language. No two pages of a family have the same pair."""
        return self.placed.version_folder or self.version, self.language

    @property
    def currency(self) -> tuple[object, ...]:
        """A sort key that is higher for a more current version.

        A folder such as /next/ is unreleased, whatever its pages say.
        """
        folder = [self.placed.version_folder] if self.placed.version_folder else []
        names = folder if self.placed.version_folder in version_names.UNRELEASED else [*folder, *self.declared]
        return version_names.currency(names), version_names.currency(folder)


def address_key(url: str) -> int:
    """What `hreflang` links are matched by, since they may spell a page's URL otherwise than its other links do."""
    return fingerprint("/".join(path_of(url)).rstrip("/"))


def find_editions(pages: Sequence[SitePage]) -> dict[int, Edition]:
    """By id, the edition of each page that has a version, or is in a family."""
    members = _members(folders.place(sorted(pages, key=lambda page: (len(page.url), page.url))))
    start_language = next((one.language for one in members if one.page.depth == 0), None)
    families = [_in_order(family, start_language) for family in _families(members)]
    outdated = {
        one.tree
        for family in families
        for one in family
        if one.version != family[0].version and one.currency < family[0].currency
    }
    editions = {}
    for family in families:
        currencies = list(dict.fromkeys(one.currency for one in family))
        for position, one in enumerate(family):
            if len(family) > 1 or one.version:
                editions[one.page.id] = Edition(
                    lead_id=family[0].page.id,
                    version=one.version,
                    folder=one.placed.version_folder,
                    language=one.language,
                    age=currencies.index(one.currency),
                    position=position,
                    outdated=one.tree in outdated,
                )
    return editions


def _members(placed: Sequence[Placed]) -> list[_Member]:
    """Prepare pages for grouping.

    A version tag that is equal in /v1/ and /v2/ is ignored: it may be the theme's version.
    """
    numbered = (one for one in placed if version_names.is_numbered(one.version_folder or ""))
    uses = {(one.version_parent, name, one.version_folder) for one in numbered for name in one.page.versions}
    spread = Counter((parent, name) for parent, name, _ in uses)
    return [
        _Member(one, [name for name in one.page.versions if spread[one.version_parent, name] < 2], _language(one))
        for one in placed
    ]


def _language(one: Placed) -> str | None:
    """The language that a page is offered as. An untranslated page under /de/ is still the German edition."""
    page = one.page
    own_tag = page.translations.get(address_key(page.url)) if page.translations else None
    tag = own_tag or one.language_folder
    if not tag:
        return page.language
    code, _, variant = tag.lower().replace("_", "-").partition("-")
    if variant:
        return f"{code}-{variant.title() if len(variant) == 4 else variant.upper()}"
    return page.language if primary_language(code) == primary_language(page.language) else primary_language(code)


def _families(members: Sequence[_Member]) -> list[list[_Member]]:
    """Joins the pages that some evidence pairs, but never two of the same version and language."""
    families = {one: [one] for one in members}
    for evidence in (_by_path, _by_hreflang, _by_canonical, _by_title):
        for one, other in evidence(members):
            ours, theirs = families[one], families[other]
            if ours is not theirs and {some.edition for some in ours}.isdisjoint(some.edition for some in theirs):
                ours += theirs
                families.update(dict.fromkeys(theirs, ours))
    return [family for one, family in families.items() if family[0] is one]


def _by_path(members: Sequence[_Member]) -> Iterator[tuple[_Member, _Member]]:
    """Pair the pages with the same path apart from version and language.

    Pages in a language folder come first, so that /de/ is paired with /en/, and not with a language chooser.
    """
    first: dict[Hashable, _Member] = {}
    for one in sorted(members, key=lambda one: not one.placed.language_folder):
        among_versions_only = bool(one.placed.version_folder) and not one.placed.beside_plain_path
        yield first.setdefault((one.placed.path, among_versions_only), one), one


def _by_hreflang(members: Sequence[_Member]) -> Iterator[tuple[_Member, _Member]]:
    """Pair the pages that name each other with `hreflang`.

    One way is not enough: some themes name home pages everywhere.
    """
    naming = {address_key(one.page.url): one for one in members if one.page.translations}
    for key, one in naming.items():
        named = filter(None, map(naming.get, one.page.translations))
        yield from ((one, other) for other in named if key in other.page.translations)


def _by_canonical(members: Sequence[_Member]) -> Iterator[tuple[_Member, _Member]]:
    """Pair an old version with the page that its canonical names.

    A canonical that many of its pages share is ignored.
    """
    by_key = {one.page.key: one for one in members}
    for key, naming in _unambiguous((one.page.canonical_key, one) for one in members if one.version).items():
        if key and (named := by_key.get(key)):
            yield from ((named, one) for one in naming if one.version != named.version)


def _by_title(members: Sequence[_Member]) -> Iterator[tuple[_Member, _Member]]:
    """Pair pages by their title, for versions that only meta tags tell apart."""
    titled = (
        ((one.language, title), one)
        for one in members
        if one.declared and not one.placed.version_folder
        if (title := title_without_version(one.page.title, one.declared))
    )
    for first, *others in _unambiguous(titled).values():
        yield from ((first, other) for other in others)


def _unambiguous(keyed: Iterable[tuple[Key, _Member]]) -> dict[Key, list[_Member]]:
    """The pages of each key, without those that share their key with another page of the same edition."""
    pairs = list(keyed)
    counts, groups = Counter((key, one.edition) for key, one in pairs), defaultdict(list)
    for key, one in pairs:
        if counts[key, one.edition] == 1:
            groups[key].append(one)
    return groups


def _in_order(family: list[_Member], start_language: str | None) -> list[_Member]:
    """The most current version first. Within a version, the language with no folder, the start page's, or English."""

    def by_language(one: _Member) -> tuple[object, ...]:
        is_english = primary_language(one.language) == "en"
        return bool(one.placed.language_folder), one.language != start_language, not is_english, one.page.url

    return sorted(sorted(family, key=by_language), key=lambda one: one.currency, reverse=True)
