"""Basic and bearer credentials, and the one origin that they go to."""

from base64 import b64encode
from types import SimpleNamespace

import pytest

from engine.crawl.credentials import may_share_credentials
from tests.logins.portal import chapters, files_holding, last_run, register
from tests.support.installation import Installation
from tests.support.website import Reply, Website, redirect

TOKEN = "tok-5f1e2d3c4b5a69788796"
BASIC = b64encode("ann:open sésame".encode()).decode()


def guarded(pages, authorization, public=()):
    def answer(seen):
        if seen.headers["Authorization"] != authorization and seen.path not in public:
            return Reply("Who is it?", 401)
        page = pages.get(seen.path)
        return page(seen) if callable(page) else page

    return Website({"*": answer})


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    neighbour = Website({"/landing": "<p>The neighbour's hedge</p>"})
    pages = {
        "/robots.txt": "User-agent: *\nDisallow: /drafts",
        "/": Reply(
            '<p>quasar</p><a href="/away">a</a> <a href="/echo">b</a> <a href="/drafts">c</a>',
            headers={"Set-Cookie": "sid=1"},
        ),
        "/away": redirect(neighbour.at("/landing"), 302),
        "/echo": lambda seen: f"<h1>Your request</h1><pre>{seen.headers}</pre>",
    }
    served = {
        "basic": guarded(pages, f"Basic {BASIC}"),
        "bearer": guarded(pages, f"Bearer {TOKEN}"),
        "short": guarded(pages, "Bearer k3y"),
        "wrong": guarded(chapters(20), "Basic other"),
        "half-public": guarded(chapters(200), "Bearer other", public=["/", "/robots.txt", "/sitemap.xml"]),
    }
    basic = {"auth": "basic", "auth_user": "ann", "auth_secret_env": "PASSWORD", "hosts": f"127.0.0.1:{neighbour.port}"}
    bearer = basic | {"auth": "bearer", "auth_secret_env": "TOKEN"}
    kinds = {"basic": basic, "bearer": bearer, "wrong": basic, "half-public": bearer}
    kinds["short"] = bearer | {"auth_secret_env": "SHORT"}
    orbweave = Installation(tmp_path_factory.mktemp("home"), PASSWORD="open sésame", TOKEN=f"{TOKEN}\n", SHORT="k3y")
    register(orbweave, **{name: {"url": served[name].url, **options} for name, options in kinds.items()})
    log = orbweave.crawl(None, "-L", "DEBUG", "-O", orbweave.home / "feed.jsonl", ok=False).stderr
    yield SimpleNamespace(orbweave=orbweave, served=served, neighbour=neighbour, log=log)
    for site in (neighbour, *served.values()):
        site.stop()


@pytest.mark.parametrize("name", ["basic", "bearer"])
def test_pages_and_robots_txt_are_fetched_with_the_credentials(job, name):
    assert job.orbweave.paths("quasar", site=name) == ["/"]
    assert "/drafts" not in job.served[name].fetched()


def test_a_redirect_to_another_port_carries_no_credentials(job):
    assert "/landing" in job.neighbour.fetched()
    assert not any(seen.headers["Authorization"] or seen.headers["Cookie"] for seen in job.neighbour.requests)


def test_credentials_are_not_kept_even_where_a_page_echoes_them(job):
    assert job.orbweave.paths("authorization", site="bearer") == ["/echo"]
    assert [job.orbweave.paths(word, site="short") for word in ("authorization", "k3y")] == [["/echo"], []]
    for secret in (TOKEN, BASIC, "sésame"):
        assert secret not in job.log
        assert files_holding(job.orbweave.home, secret) == []


@pytest.mark.parametrize(("name", "message"), [("wrong", "the password in PASSWORD"), ("half-public", "Check TOKEN")])
def test_refused_credentials_end_the_site_at_once(job, name, message):
    run = last_run(job.orbweave, name)
    assert run.ending == "failed"
    assert "HTTP 401" in run.message and message in run.message
    assert len(job.served[name].requests) < 50


@pytest.mark.parametrize(
    ("own", "url", "shared"),
    [
        ("https://wiki.example/", "https://wiki.example/a", True),
        ("http://wiki.example/", "https://wiki.example/a", True),
        ("https://wiki.example/", "http://wiki.example/a", False),
        ("https://wiki.example/", "https://wiki.example:8443/a", False),
        ("https://wiki.example/", "https://www.wiki.example/a", False),
    ],
)
def test_credentials_keep_to_their_origin_or_its_upgrade(own, url, shared):
    assert may_share_credentials(own, url) == shared
