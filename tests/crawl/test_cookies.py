"""A page gets the cookies that it needs, and none that another page happened to set."""

import pytest

from tests.support.installation import Installation
from tests.support.website import Reply, Website, links, redirect

SESSION = "4f9a1c77e2b84d06a3"


def sets(cookie, body="", **headers):
    return Reply(body, 302 if headers else 200, {"Set-Cookie": cookie, **headers})


def with_cookie(cookie, present, absent):
    return lambda seen: present if cookie in (seen.headers["Cookie"] or "") else absent


LANGUAGE = {
    "/?lang=de": sets("lang=de", "Startseite" + links("/later")),
    "/later": with_cookie("lang=de", "Wasserkocher", "kettle"),
}
HOME = '<link rel="alternate" hreflang="de" href="/?lang=de">Home' + links("/?lang=de")
PAGES = LANGUAGE | {
    "/": sets("welcomed=1", HOME + links("/p", "/inner", "/shop")),
    "/p": with_cookie("pass=1", "walrus", redirect("/auth", 302)),
    "/auth": sets("pass=1", Location="/p"),
    "/inner": with_cookie("welcomed=1", "otter", Reply("", 403)),
    "/shop": with_cookie(SESSION, links("/item"), sets(f"zen={SESSION}", links(f"/item?zen={SESSION}"))),
    "/item": "teapot",
}


@pytest.fixture(scope="module")
def orbweave(tmp_path_factory):
    site, installation = Website(PAGES), Installation(tmp_path_factory.mktemp("home"))
    installation.crawl(site)
    site.stop()
    return installation


@pytest.mark.parametrize(
    ("word", "path"), [("kettle", "/later"), ("walrus", "/p"), ("otter", "/inner"), ("teapot", "/item")]
)
def test_each_page_is_read_as_a_new_visitor_reads_it(orbweave, word, path):
    assert orbweave.paths(word) == [path]


def test_a_language_link_does_not_change_the_language_of_a_login(website, tmp_path):
    orbweave = Installation(tmp_path / "home", TOKEN="a-token")
    site = website(LANGUAGE | {"/": HOME + links("/docs/sign-off"), "/docs/sign-off": "approval"})
    orbweave.crawl(site, auth="bearer", auth_secret_env="TOKEN")
    assert (orbweave.paths("kettle"), orbweave.paths("approval")) == (["/later"], ["/docs/sign-off"])
