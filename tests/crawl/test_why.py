"""`orbweave why` on the command line. The other crawl tests check each reason where it arises."""

from engine.model import Reason
from engine.operate.reason_texts import WORDS
from tests.support.website import links


def test_why_shows_the_route_the_visits_and_what_a_fetch_gives_now(website, orbweave):
    site = website({"/": links("/a"), "/a": "a" + links("/b\u202e"), "/lonely": "<title>Alone</title>no links here"})
    orbweave.crawl(site)
    text = orbweave.run("why", site.at("/b\u202e")).stdout
    assert "Not searchable (not_found)" in text
    assert f"  {site.url}\n  {site.at('/a')}\n" in text
    assert "404  not_found" in text

    answer = orbweave.json("why", site.at("/lonely"), "--live")
    assert (answer["searchable"], answer["reason"]) == (False, "never_linked")
    assert (answer["live"]["title"], answer["live"]["text"]) == ("Alone", "no links here")
    assert orbweave.paths("alone") == []
    assert "not a valid URL" in orbweave.run("why", "http://[oops", ok=False).stderr


def test_every_reason_has_words_of_its_own():
    assert len({WORDS[reason].message for reason in Reason}) == len(Reason)


def test_robots_txt_is_quoted_for_a_url_that_nothing_links_to(website, orbweave):
    site = website({"/": "home", "/robots.txt": "User-agent: *\nDisallow: /staff/\nAllow: /staff/list"})
    orbweave.crawl(site)
    answer = orbweave.why(site.at("/staff/pay"))
    assert answer.reason is Reason.ROBOTS
    assert "line 2: Disallow: /staff/" in answer.message
    assert orbweave.why(site.at("/staff/list")).reason is Reason.NEVER_LINKED
