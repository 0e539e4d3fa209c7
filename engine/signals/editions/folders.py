"""Finds the folders of a site that stand for a language or a version, such as /de/ and /v2/.

A name alone is seldom enough: /it/ may be a department, /dev/ a team and /1.2/ a chapter. The pages must bear it out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from engine import version_names
from engine.store.signals.editions import SitePage
from engine.urls import without_scheme
from engine.version_names import CURRENT, is_bare_number, is_numbered, is_version_like

Path = tuple[str, ...]  # a host, its folders, and last a page's name, which is "" for a folder's own page

_LANGUAGE_TAG = re.compile(r"([a-z]{2})(?:[-_]([a-z]{2}|han[st]))?")
_OTHER_CODES = {"cn": "zh", "tw": "zh", "jp": "ja", "kr": "ko", "nb": "no"}
_PAGE_EXTENSION = re.compile(r"(?:^index)?\.(?:html?|php|aspx?|md)(?=$|[?#])")
_VERSION_IN_TITLE = re.compile(r"\bv?\d+(?:\.\w+)+|\bv\d+\b")
_LEAST_TRANSLATED = 0.1  # the share of a language's folder that must be in that language
_SHARED_BY_BARE_NUMBERS = 3  # pages, since such a folder is seldom a version
_MOST_BARE_NUMBERS = 50  # more such folders side by side are ids
_NO_FOLDER = ""


@dataclass(slots=True)
class Placed:
    """A page, with its language's folder and its version's folder taken out of its path."""

    page: SitePage
    path: Path
    language_folder: str | None = None
    version_folder: str | None = None
    version_parent: Path = ()  # where the folders of the versions stand
    beside_plain_path: bool = False  # one more version has no folder, as with /docs/a and /docs/1.0/a


def path_of(url: str) -> Path:
    """A URL's path in a normal form, which is the same for /a/ and /a/index.html, and for /a/b and /a/b.html."""
    address, mark, query = without_scheme(url).partition("?")
    *folders, name = address.split("/")
    return (*folders, _PAGE_EXTENSION.sub("", name + mark + query))


def title_without_version(title: str | None, names: Collection[str]) -> str:
    words = re.findall(r"\w+", _VERSION_IN_TITLE.sub(" ", (title or "").lower()))
    return " ".join(word for word in words if word not in names and word not in CURRENT)


def primary_language(tag: str | None) -> str | None:
    code = (tag or "").lower().replace("_", "-").partition("-")[0]
    return _OTHER_CODES.get(code, code) or None


@lru_cache(maxsize=10_000)
def may_name_edition(folder: str) -> bool:
    """Whether a folder's name alone allows that it stands for a language or a version."""
    name = folder.lower()
    return bool(_LANGUAGE_TAG.fullmatch(name)) or is_version_like(name) or is_bare_number(name)


def place(pages: Sequence[SitePage]) -> list[Placed]:
    placed = [Placed(page, path_of(page.url)) for page in pages]
    _take_out_languages(placed)
    _take_out_versions(placed)
    return placed


def _folders(path: Path) -> Iterator[tuple[int, str]]:
    return enumerate(map(str.lower, path[1:-1]), 1)


def _without(path: Path, position: int) -> Path:
    return path[:position] + path[position + 1 :]


def _take_out_languages(placed: Sequence[Placed]) -> None:
    tagged = [(one, folder) for one in placed for folder in _folders(one.path) if _LANGUAGE_TAG.fullmatch(folder[1])]
    sizes = Counter(folder for one, folder in tagged if one.page.language)
    agreeing = Counter(
        folder for one, folder in tagged if primary_language(one.page.language) == primary_language(folder[1])
    )
    for one, folder in tagged:
        if not one.language_folder and agreeing[folder] >= max(_LEAST_TRANSLATED * sizes[folder], 1):
            one.language_folder, one.path = folder[1], _without(one.path, folder[0])


def _take_out_versions(placed: Sequence[Placed]) -> None:
    by_parent: dict[Path, list[tuple[str, Placed]]] = defaultdict(list)
    for one in placed:
        for position, name in _folders(one.path):
            if is_version_like(name) or is_bare_number(name):
                by_parent[one.path[:position]].append((name, one))
    titles = {(one.path, title_without_version(one.page.title, ())) for one in placed} if by_parent else set()
    for parent in sorted(by_parent, key=len):
        members = [(name, one) for name, one in by_parent[parent] if not one.version_folder]
        versions = _versions_among(members, len(parent), titles)
        for name, one in members:
            if name in versions:
                one.version_folder, one.version_parent, one.path = name, parent, _without(one.path, len(parent))
                one.beside_plain_path = _NO_FOLDER in versions


def _versions_among(
    members: Sequence[tuple[str, Placed]], position: int, titles: Collection[tuple[Path, str]]
) -> set[str]:
    """Which of some sibling folders are versions. `titles` has the path and the title of each page of the site."""
    names = {name for name, _ in members}
    inner = [(name, one) for name, one in members if one.path[position + 1 :] != ("",)]
    # A folder's own page proves nothing: /releases/1.2/ and /releases/1.3/ are two pages, and not two versions of one.
    holders: dict[tuple[Path, str], set[str]] = defaultdict(set)
    titled = [(name, one, title_without_version(one.page.title, [name])) for name, one in inner]
    uses = Counter((name, title) for name, _, title in titled)
    are_ids = sum(map(is_bare_number, names)) > _MOST_BARE_NUMBERS
    for name, one, title in titled:
        # Months, threads and products have numbered folders too, with numbered pages or with one title for all.
        is_doubtful = are_ids or not title or uses[name, title] > 1 or one.path[-1].isdigit()
        if not (is_bare_number(name) and is_doubtful):
            holders[_without(one.path, position), title].add(name)
    for page in holders.keys() & titles:
        holders[page].add(_NO_FOLDER)
    shared = Counter(name for sharing in holders.values() if len(sharing) > 1 for name in sharing)

    versions = {name for name in names if shared[name] >= (_SHARED_BY_BARE_NUMBERS if is_bare_number(name) else 1)}
    versions |= {name for name, _ in (members if position == 1 else inner) if is_numbered(name) and name[0] == "v"}
    versions |= {name for name, one in members if not version_names.spellings(name).isdisjoint(one.page.versions)}
    numbered, current = set(filter(is_numbered, names)), names.intersection(CURRENT)
    if versions or (current and len(numbered | current) > 1):
        versions |= numbered | current
    return versions | {_NO_FOLDER} if shared[_NO_FOLDER] else versions
