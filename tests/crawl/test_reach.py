"""With default options, a crawl reaches the whole of a site however it is paginated."""

import random
import string

import pytest

from engine.crawl.sign_out import says_sign_out, signs_out
from tests.support.website import links, urlset


def fresh_word(seed):
    return "".join(random.Random(seed).choices(string.ascii_lowercase, k=10))


def test_a_blog_of_older_posts_and_eleven_years_of_a_calendar_are_reached(website, orbweave):
    def blog(number):
        posts = [f"/post/{number}-{n}" for n in range(3)]
        older = f'<a href="/blog/{number + 1}">Older posts</a>' * (number < 299)
        return {f"/blog/{number}": "Blog" + links(*posts) + older} | {at: f"essay {fresh_word(at)}" for at in posts}

    def month(seen):
        if not seen.path.startswith("/calendar?month="):
            return None
        year, number = map(int, seen.path.partition("=")[2].split("-"))
        near = (divmod(year * 12 + number - 1 + step, 12) for step in (-1, 1))
        events = f'<a href="/event/{year}-{number}">{fresh_word(seen.path)}</a>' * (2015 <= year < 2026)
        return f"Calendar {events}" + links(*(f"/calendar?month={y}-{m + 1}" for y, m in near))

    pages = {path: page for number in range(300) for path, page in blog(number).items()}
    pages |= {f"/event/{y}-{m}": f"concert {fresh_word(y * 12 + m)}" for y in range(2015, 2026) for m in range(1, 13)}
    site = website({"/": links("/blog/0", "/calendar?month=2026-1"), **pages, "*": month})
    assert "cut as a trap" in orbweave.run("crawl", site.url).stdout
    assert (orbweave.search("essay").total, orbweave.search("concert").total) == (900, 132)


def test_a_generator_of_fresh_pages_ends_at_the_page_budget_which_can_be_raised(website, orbweave):
    def generator(seen):
        onward = (f"/g/{fresh_word(seen.path + n)}" for n in "abc")
        return fresh_word(seen.path) + links(*onward) if seen.path == "/" or seen.path.startswith("/g/") else None

    site = website({"*": generator})
    summary = orbweave.run("crawl", site.url, "--page-budget", 30).stdout
    assert "over the site's page budget" in summary
    assert "raise page_budget" in summary
    assert 28 <= orbweave.search().total <= 30
    orbweave.crawl(site, page_budget=60)
    assert 58 <= orbweave.search().total <= 60


@pytest.mark.parametrize(
    "path",
    [
        "/logout",
        "/users/sign_out",
        "/Account/LogOff",
        "/wp-login.php?action=logout&_wpnonce=1",
        "/index.php?title=Special%3AUserLogout",
        "/j_spring_security_logout",
        "/oidc/end_session",
        "/logout.action",
        "/account/sign-off",
    ],
)
def test_urls_that_sign_out(path):
    assert signs_out(f"http://a.test{path}")


@pytest.mark.parametrize(
    "path", ["/docs/sign-off", "/wiki/Budget_Signoff", "/help/how-to-log-out", "/blog/logout-best-practices"]
)
def test_articles_do_not_sign_out(path):
    assert not signs_out(f"http://a.test{path}")
    assert not says_sign_out(path.rpartition("/")[2])


def test_the_start_folder_has_a_sitemap_and_it_may_be_larger_than_a_page(website, orbweave):
    site = website({"/docs/": "Manual", "/docs/unlinked": "walrus"})
    site.pages["/docs/sitemap.xml"] = urlset(site.at("/docs/unlinked")).replace("<url>", "<!-- -->" * 20_000 + "<url>")
    orbweave.variables["ORBWEAVE_MAX_RESPONSE_BYTES"] = "100000"
    orbweave.crawl(site.at("/docs/"))
    assert orbweave.paths("walrus") == ["/docs/unlinked"]


@pytest.mark.parametrize("folder", ["./docs", "docs/", "../docs", "/srv/www"])
def test_a_folder_is_no_site(orbweave, folder):
    assert "is a folder" in orbweave.run("crawl", folder, ok=False).stderr
    assert orbweave.json("site", "list") == []
