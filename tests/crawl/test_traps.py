"""Endless URL spaces end by themselves, and large real ones are not cut."""

import calendar
import itertools
import random
import re
import uuid
from datetime import date, timedelta
from urllib.parse import parse_qs, urlsplit

import pytest

from engine.crawl.traps import Budgets, Parent
from engine.document import Document, Link
from engine.model import Page
from tests.support.website import links, many_pages


def month(seen):
    year, number = map(int, re.findall(r"\d+", seen.path))
    near = (divmod(year * 12 + number - 1 + step, 12) for step in (-1, 1, -12, 12))
    return f"<h1>{calendar.month_name[number]} {year}</h1>No events" + links(*(f"/cal/{y}/{m + 1}" for y, m in near))


def branches(seen):
    words = " ".join(
        random.Random(seen.path).choices([a + b + c for a in "bdk" for b in "aeiou" for c in "lmnrst"], k=30)
    )
    return words + links("a/", "b/", "c/")


def test_each_kind_of_trap_is_cut_and_the_summary_says_so(website, orbweave):
    sessions = itertools.count()
    traps = {
        "/cal/": month,
        "/loop/": lambda seen: f"{seen.path}" + links("loop/"),
        "/tree/": branches,
        "/shop": lambda _: "shop" + links(*(f"/shop?visitor={next(sessions)}" for _ in range(3))),
        "/list": lambda seen: f"sorted {seen.path}" + links(*(f"{seen.path}&sort={key}" for key in ("name", "date"))),
    }
    site = website(
        many_pages(5) | {"*": lambda s: next((t(s) for at, t in traps.items() if s.path.startswith(at)), None)}
    )
    site.pages["/"] += links("/cal/2026/1", "/loop/", "/tree/", "/shop", "/list?all")
    assert "cut as a trap" in orbweave.run("crawl", site.url).stdout
    assert len(orbweave.paths("common")) == 5
    assert max(sum(path.startswith(at) for path in site.fetched()) for at in traps) < 800
    assert "repeats /loop/" in orbweave.why(site.at("/loop" * 4 + "/")).message


def test_a_listing_of_5000_pages_is_not_cut(website, orbweave):
    def listing(seen):
        number = int(parse_qs(urlsplit(seen.path).query)["page"][0])
        onward = [n for n in (number + 1, *range(number * 8, number * 8 + 8)) if n <= 5000]
        return f"<h1>Products, page {number}</h1>" + links(*(f"/list?sort=name&page={n}" for n in onward))

    site = website(
        {"/": links("/list?sort=name&page=1"), "*": lambda seen: listing(seen) if "?" in seen.path else None}
    )
    orbweave.crawl(site)
    assert orbweave.search("products").total == 5000


def test_bare_lists_of_days_are_cut_only_where_the_days_say_nothing(website, orbweave):
    def archive(text_of):
        months = {f"/2025/{n}/": [f"/2025/{n}/{day}" for day in range(1, 29)] for n in range(1, 13)}
        days = {path: text_of(path) for paths in months.values() for path in paths}
        return website({"/": links(*months), **{at: links(*paths) for at, paths in months.items()}, **days})

    talk = archive(lambda path: "Minutes on " + "".join(random.Random(path).choices("abcdefghijklmnop", k=10)))
    silence = archive(lambda path: f"No events on {path}")
    orbweave.crawl(talk)
    orbweave.crawl(silence)
    assert orbweave.search("minutes").total == 12 * 28
    assert orbweave.search("events").total == 300


def admitted(children_of, text_of, start, most=20_000, title=""):
    """How many URLs the budgets let in, of a site that is given as two functions."""
    budgets, waiting, known = Budgets(), [start], {start: 0}
    for number, url in enumerate(waiting, 1):
        document = Document(title=title, text=text_of(url), links=[Link(child) for child in children_of(url)])
        parent = Parent(Page(number, 1, number, url, "a.test", depth=known[url]), document)
        for child in children_of(url):
            if child not in known and len(known) < most:
                family = parent.family_of(child)
                if family is None or budgets.charge(family, number):
                    known[child] = known[url] + 1
                    waiting.append(child)
    return len(known)


def test_numbered_pages_end_only_where_they_say_nothing_new():
    def children(url):
        return [f"http://a.test/{int(url.rpartition('/')[2]) * 10 + n}" for n in range(10)]

    assert admitted(children, lambda url: f"Node {url[14:]}", "http://a.test/1", most=7000) < 7000
    assert admitted(children, lambda url: f"About topic{url[14:]}", "http://a.test/1", most=7000) == 7000


def test_names_that_keep_growing_end():
    assert admitted(lambda url: [url + letter for letter in "abc"], lambda url: f"Page {url}", "http://a.test/t") < 1100


def test_a_filter_whose_link_adds_it_once_more_ends():
    assert admitted(lambda url: [f"{url}&stars=5"], lambda url: "Kettles", "http://a.test/?stars=5", most=100) == 21


def test_paging_that_repeats_a_parameter_at_each_step_ends():
    def other_page(url):
        return [f"{url[:-6]}c=5&page={3 - int(url[-1])}"]

    assert admitted(other_page, lambda url: f"Kettles{url[-1]}", "http://a.test/?c=5&page=1", most=600) < 510


def test_an_archive_of_dated_posts_is_no_calendar():
    days = [
        f"http://a.test/{year}/{month}/{day}/"
        for year in (2019, 2020)
        for month in range(1, 13)
        for day in range(1, 29)
    ]
    following = dict(itertools.pairwise(days))

    def children(url):
        return [f"{url}post", *([following[url]] if url in following else [])] if url.endswith("/") else []

    assert admitted(children, lambda url: f"News about topic{hash(url) % 10**9}", days[0]) == 2 * len(days)


def test_a_directory_listing_ends_only_where_its_folders_go_on_for_ever():
    def dated(url):
        names = {3: range(2020, 2024), 4: range(1, 13), 5: range(1, 29)}.get(url.count("/"))
        return [f"{url}{name}/" for name in names] if names else [f"{url}report.txt"] * url.endswith("/")

    def endless(url):
        return [f"{url}{name}/" for name in range(3)]

    assert admitted(dated, lambda _: "", "http://a.test/", title="Index of /") == 1 + 4 + 48 + 2 * 48 * 28
    assert admitted(endless, lambda _: "", "http://a.test/", title="Index of /") < 1200


def test_a_chinese_calendar_and_echoed_session_ids_end():
    def months(url):
        year, month = map(int, re.findall(r"\d+", url))
        return [
            f"http://a.test/{year + step}/{other}" for step in (-1, 0, 1) for other in range(1, 13) if other != month
        ]

    assert (
        admitted(months, lambda url: "{}年{}月 没有活动".format(*re.findall(r"\d+", url)), "http://a.test/2026/1") < 400
    )

    def sessions(url):
        return [f"http://a.test/{name}?s=1a{random.Random(url + name).getrandbits(64):x}" for name in "abc"]

    assert admitted(sessions, lambda url: f"You are visitor {hash(url)}", "http://a.test/a") < 3500


def test_a_file_browser_is_no_sorted_listing():
    def folders(url):
        return [f"{url}/{name}" for name in "abcdef"] if url.count("/") < 6 else []

    assert (
        admitted(folders, lambda url: f"Notes on topic{abs(hash(url))}", "http://a.test/files?dir=") == 1 + 6 + 36 + 216
    )


def test_400_sorted_categories_are_no_ways_to_sort_one_listing():
    categories = [f"http://a.test/index.php?cat={n}&sort=name" for n in range(400)]

    def children(url):
        if "?" not in url:
            return [f"{url}?group={n}" for n in range(40)]
        return categories[int(url.partition("=")[2]) :: 40] if "group" in url else []

    assert admitted(children, lambda url: "Products", "http://a.test/index.php") == 1 + 40 + 400


def days(url):
    day = date.fromisoformat(url[-10:])
    return [f"http://a.test/{day + timedelta(step)}" for step in (-1, 1)]


def german_day(url):
    day = date.fromisoformat(url[-10:])
    month = ["Jänner", "Februar", "März", "April", "Mai", "Juni", "Juli", "Aug", "Sept", "Okt", "Nov", "Dez"]
    return f"{['Mo', 'Di', 'Mi', 'Do', 'Fr', 'Sa', 'So'][day.weekday()]} {month[day.month - 1]}: keine Termine"


@pytest.mark.parametrize("text_of", [german_day, lambda url: f"No events. Id {uuid.uuid5(uuid.NAMESPACE_URL, url)}"])
def test_an_empty_calendar_ends_in_any_language_and_whatever_ids_it_shows(text_of):
    assert admitted(days, text_of, "http://a.test/2026-01-01") < 1000


def test_a_calendar_of_days_is_followed_while_events_keep_coming():
    def text_of(url):
        return (
            f"Concert number{url[-10:-6]}x{url[-5:-3]}" if "2015" < url[-10:] < "2026" and url.endswith("-15") else ""
        )

    assert 11 * 365 < admitted(days, text_of, "http://a.test/2026-01-01") < 2 * 11 * 365 + 1000
