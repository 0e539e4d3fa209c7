"""Client-rendered apps, in a real Chromium."""

import json
from hashlib import md5
from types import SimpleNamespace

import pytest

from engine.model import Reason
from engine.store.crawl import pages, snapshots
from engine.urls import url_key
from tests.support.installation import Installation
from tests.support.website import Reply, Website

pytestmark = pytest.mark.needs("chromium")

SHELL = (
    '<title>Harbour</title><noscript>Enable JavaScript</noscript><div id="app"></div><script src="/app.js"></script>'
)
APP = """
const route = location.hash.replace(/^#!?/, "") || location.pathname;
fetch("/api?route=" + route).then((answer) => answer.json()).then((page) => {
  document.title = page.title;
  document.getElementById("app").innerHTML = `<h1>${page.title}</h1>${page.html}<img src="/logo.png">`;
  if (page.script) eval(page.script);
});
"""
LINKS = ["/tides", "#/ferries", "#!/moorings", "/late", "/component", "/old", "/docs", "/plain"]
ROUTES = {
    "/": {"title": "Welcome", "html": "".join(f'<a href="{link}">more</a> ' for link in LINKS)},
    "/tides": {"title": "Tides", "html": "<p>High water at noon. 潮汐时间表</p>"},
    "/ferries": {
        "title": "Ferries",
        "html": '<h2 id="times"><a href="#/ferries?id=times">Times</a></h2>The catamaran sails hourly.',
    },
    "/moorings": {"title": "Moorings", "html": "<p>Visitors use the pontoon.</p>"},
    "/late": {"title": "Late", "html": "", "script": "setTimeout(() => app.append('The dredger came late.'), 900)"},
    "/component": {
        "title": "Component",
        "html": "<x-card id=card>buoys</x-card>",
        "script": "card.attachShadow({mode: 'open'}).innerHTML = '<p>Lighthouse and <slot></slot></p>'",
    },
    "/old": {"title": "Leaving", "html": "<p>One moment, stowaway.</p>", "script": "location.href = '/plain'"},
    "/docs": {
        "title": "Charts",
        "html": '<a href="depths">soundings</a>',
        "script": "history.replaceState(null, '', '/docs/charts')",
    },
    "/docs/charts": {"title": "Charts", "html": '<a href="depths">soundings</a>'},
    "/docs/depths": {"title": "Depths", "html": "<p>Four fathoms.</p>"},
}


def app(routes):
    """Like most servers of such apps, it answers every path with the shell, and honours its ETag."""

    def answer(seen):
        if seen.path.startswith("/api?"):
            page = routes[seen.path.partition("=")[2]]
            return page if isinstance(page, Reply) else json.dumps(page)
        tag = f'"{md5(SHELL.encode()).hexdigest()}"'
        return Reply("", 304) if seen.headers["If-None-Match"] == tag else Reply(SHELL, headers={"ETag": tag})

    return {"*": answer, "/app.js": APP, "/plain": "<h1>Plain</h1><p>The chandlery sells rope.</p>"}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site, orbweave = Website(app(ROUTES)), Installation(tmp_path_factory.mktemp("home"))
    log = orbweave.crawl(site).stderr
    yield site, orbweave, SimpleNamespace(log=log, fetched=site.fetched())
    site.stop()


@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("noon", "/tides"),
        ("潮汐", "/tides"),
        ("catamaran", "/#/ferries"),
        ("pontoon", "/#!/moorings"),
        ("dredger", "/late"),
        ('"lighthouse and buoys"', "/component"),
        ("fathoms", "/docs/depths"),
    ],
)
def test_what_scripts_write_is_found_at_its_route(crawled, word, path):
    _, orbweave, _ = crawled
    assert orbweave.paths(word) == [path]


def test_a_script_that_navigates_away_is_a_redirect(crawled):
    site, orbweave, _ = crawled
    assert orbweave.why(site.at("/old")).reason == Reason.REDIRECTED
    assert orbweave.paths("stowaway") == []
    assert orbweave.paths("chandlery") == ["/plain"]


def test_the_route_that_a_router_moves_to_is_the_result(crawled):
    site, orbweave, _ = crawled
    assert orbweave.reasons(site, "/docs", "/docs/charts") == [Reason.DUPLICATE, Reason.INDEXED]


def test_only_shells_are_rendered_and_their_script_is_fetched_once(crawled):
    _, _, crawl = crawled
    assert f"'rendering/pages': {len(ROUTES) + 1}," in crawl.log  # and a route that can't exist
    assert crawl.fetched.count("/app.js") == crawl.fetched.count("/tides") == 1


def test_why_live_renders_too(crawled):
    site, orbweave, _ = crawled
    assert "noon" in orbweave.json("why", site.at("/tides"), "--live")["live"]["text"]


def test_the_snapshot_is_the_rendered_page(crawled):
    site, orbweave, _ = crawled
    with orbweave.store() as store, store.read() as db:
        (page,) = pages.by_keys(db, 1, [url_key(site.at("/tides"))]).values()
        assert "<p>High water at noon. 潮汐时间表</p>" in snapshots.get(db, page.id).body.decode()


def test_a_rendered_page_follows_its_data_and_outlives_its_api_and_the_browser(website, orbweave):
    routes = {"/": {"title": "Welcome", "html": '<a href="/tides">Neap</a>'}, "/tides": ROUTES["/tides"]}
    site = website(app(routes) | {"/app.js": APP.replace("});\n", "}).catch(() => app.append('Sorry, no luck.'));")})
    orbweave.crawl(site)

    routes["/"] = {"title": "Welcome", "html": '<a href="/tides">Springs</a>'}
    routes["/tides"] = Reply("Down", 500)
    orbweave.crawl(site)
    assert "/" in orbweave.paths("springs")
    assert orbweave.paths("noon") == ["/tides"]

    orbweave.variables["ORBWEAVE_BROWSER"] = "no-such-browser"
    assert "keep their last text" in orbweave.crawl(site, drop="footer").stderr
    assert "/" in orbweave.paths("springs")
    assert orbweave.paths("noon") == ["/tides"]
