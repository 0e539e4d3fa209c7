"""Which pages are versions or translations of each other, and which of them is the default."""

import pytest

from engine.signals.editions.families import address_key, find_editions
from engine.signals.templates.title_suffixes import find_suffixes, without_suffix
from engine.store.signals.editions import SitePage
from engine.store.signals.templates import Member
from engine.urls import url_key

HOST = "https://a.test"


def page(path, title="Install", language="en", version=None, canonical=None, hreflang=()):
    translations = {address_key(HOST + other): tag for tag, other in dict(hreflang).items()}
    canonical_key = canonical and url_key(HOST + canonical)
    key, versions = url_key(HOST + path), [version] if version else []
    return SitePage(key, key, HOST + path, path.count("/"), title, language, canonical_key, versions, translations)


def families(*given):
    """The paths of each family of several pages, the default first."""
    pages = [page(one) if isinstance(one, str) else one for one in given]
    editions, found = find_editions(pages), {}
    for one in sorted((one for one in pages if one.id in editions), key=lambda one: editions[one.id].position):
        found.setdefault(editions[one.id].lead_id, []).append(one.url.removeprefix(HOST))
    return sorted(family for family in found.values() if len(family) > 1)


@pytest.mark.parametrize(
    "paths",
    [
        ["/latest/a", "/stable/a", "/v2/a", "/v1/a", "/dev/a"],
        ["/docs/v1.10/a.html", "/docs/v1.9/a.html", "/docs/v2.0-rc1/a.html"],
        ["/2.x/a/", "/2.4/a/index.html", "/1.0/a/"],
        ["/docs/a", "/docs/1.0/a", "/docs/next/a"],
        ["/latest/", "/v2/", "/v1/"],
    ],
)
def test_the_current_version_comes_first(paths):
    assert families(*paths) == families(*reversed(paths)) == [paths]


def test_bare_numbers_are_versions_if_they_share_several_pages():
    pages = [page(f"/docs/{n}/{name}", f"Manual {n}: {name}") for n in (9, 15) for name in "abc"]
    assert families(*pages) == [[f"/docs/15/{name}", f"/docs/9/{name}"] for name in "abc"]


@pytest.mark.parametrize(
    "pages",
    [
        ["/blog/page/2/", "/blog/page/3/", "/blog/latest/"],
        ["/releases/1.2/", "/releases/1.3/", "/tags/v1.2/", "/tags/v1.3/"],
        ["/item/12/reviews", "/item/13/reviews", "/2024/a", "/2025/a"],
        [page("/book/1.2/a", "Loops"), page("/book/1.3/a", "Types")],
        ["/", "/it/", "/hr/", "/it/contact", "/hr/contact"],
        ["/api/", "/api/v1/", page("/api/v1/a"), page("/dev/", "Developers")],
        [page("/a", "Leave", version="3"), page("/b", "Travel", version="5")],
        [page("/v1/a", canonical="/v2/"), page("/v1/b", canonical="/v2/"), "/v2/"],
        [page("/a", hreflang={"de": "/start"}), page("/start", language="de", hreflang={"en": "/home"})],
    ],
)
def test_different_pages_stay_apart(pages):
    assert families(*pages) == []


def test_languages_and_versions_combine_in_either_order():
    german = [page(path, "Einrichten", "de") for path in ("/de/v1/a", "/de/v2/a")]
    assert families("/en/v1/a", "/en/v2/a", *german) == [["/en/v2/a", "/de/v2/a", "/en/v1/a", "/de/v1/a"]]
    chinese = [page(path, "安装", "zh-Hans") for path in ("/1.0/zh/a", "/2.0/zh/a")]
    assert families("/1.0/a", "/2.0/a", *chinese) == [["/2.0/a", "/2.0/zh/a", "/1.0/a", "/1.0/zh/a"]]


def test_markup_joins_pages_whose_paths_differ():
    both = {"en": "/setup/", "de": "/einrichten/index.html"}
    assert families(page("/einrichten/", "", "de", hreflang=both), page("/setup/", hreflang=both)) == [
        ["/setup/", "/einrichten/"]
    ]
    assert families(page("/old/x", version="1.9"), page("/new/y", version="1.10")) == [["/new/y", "/old/x"]]
    assert families(page("/v1/setup", "Setup", canonical="/v2/install"), "/v2/install") == [
        ["/v2/install", "/v1/setup"]
    ]


def test_a_whole_old_version_is_outdated_and_a_themes_version_is_not_believed():
    pages = [page(path, version="9.5") for path in ("/v1/a", "/v1/only-here", "/v2/a", "/v2/new")]
    editions = find_editions(pages)
    assert [(editions[one.id].version, editions[one.id].outdated) for one in pages] == [
        *[("v1", True)] * 2,
        *[("v2", False)] * 2,
    ]


@pytest.mark.parametrize(
    ("titles", "shown"),
    [
        (["Acme", "A - B | Acme", "C | Acme"], ["Acme", "A - B", "C"]),
        (["A — Docs — Acme", "B — Docs — Acme"], ["A", "B"]),
        (["绿茶_茶叶网", "红茶_茶叶网"], ["绿茶", "红茶"]),
        (["Kettle - Red", "Pan - Red", "Pot - Blue", "Cup", "Mug"], None),
        (["read-only", "write-only"], None),
        (["Same | Acme", "Same | Acme"], None),
    ],
)
def test_only_an_ending_of_most_titles_goes(titles, shown):
    suffixes = find_suffixes(Member(n, n, 0, f"{HOST}/{n}", "en", title) for n, title in enumerate(titles))
    assert [without_suffix(title, suffixes) for title in titles] == (shown or titles)
