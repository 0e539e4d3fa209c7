"""The site options `ignore`, `headers` and `boost`, and a crawl that indexes nothing."""

import pytest

from engine.crawl.scope import Scope
from engine.document import Resource
from engine.errors import BadInput
from engine.model import Site
from engine.operate import site_changes
from engine.operate.site_lists import importing, reading, writing
from engine.options import SiteOptions
from engine.store.crawl import sites, snapshots
from tests.support.website import Reply, links, redirect

SECRET = "s3cret-of-the-gateway"


def options(**values):
    return SiteOptions.parse({"url": "https://a.test/", **values})


def test_headers_go_to_the_sites_own_origin_and_their_secrets_nowhere_else(website, orbweave):
    other = website({"*": "<h1>Other</h1>"})
    site = website(
        {
            "/": "<h1>Home</h1>walrus" + links("/echo", "/away", "/logout", other.url),
            "/echo": lambda seen: Reply(f"<h1>Echo</h1>{seen.headers}", headers={"ETag": seen.headers["X-Token"]}),
            "/away": redirect(other.at("/there"), 302),
        }
    )
    given = {"headers": "X-Token: Key $GATEWAY, X-Team: a, b", "hosts": f"127.0.0.1:{other.port}"}
    assert "GATEWAY, which its headers name, is not set" in orbweave.crawl(site, ok=False, **given).stderr
    assert site.requests == []

    orbweave.variables["GATEWAY"] = SECRET
    done = orbweave.crawl(site, "-L", "DEBUG")
    assert {(seen.headers["X-Token"], seen.headers["X-Team"]) for seen in site.requests} == {(f"Key {SECRET}", "a, b")}
    assert {(seen.headers["X-Token"], seen.headers["X-Team"]) for seen in other.requests} == {(None, None)}
    assert "/logout" not in site.fetched()
    assert (orbweave.paths("walrus"), orbweave.paths("walrus", groups=("public",))) == (["/"], [])
    assert SECRET not in done.stdout + done.stderr
    assert not [file for file in orbweave.home.rglob("*") if file.is_file() and SECRET.encode() in file.read_bytes()]
    [echo] = orbweave.search("echo").hits
    with orbweave.store() as store:
        with store.read() as db:
            assert b"X-Token: Key ****" in snapshots.get(db, echo.id).body
        assert not site_changes.change(store, echo.site, {"headers": ""}).public


def test_boost_reorders_a_site_with_no_crawl(website, orbweave):
    pages = {f"/{part}/a": f"<title>{part}</title><p>walrus {part}</p>" for part in ("blog", "docs")}
    orbweave.crawl(website({"/": links(*pages), **pages}), name="site", boost="/docs/=3")
    assert orbweave.paths("walrus") == ["/docs/a", "/blog/a"]
    with orbweave.store() as store:
        site_changes.change(store, "site", {"boost": "^/docs=0.1"})
    assert orbweave.paths("walrus") == ["/blog/a", "/docs/a"]


def test_ignore_holds_only_on_named_hosts():
    scope = Scope(Site(1, "a", options(ignore="noindex", hosts="b.test,*")))
    ignored = [scope.with_options(Resource(f"https://{host}.test/", b"")).ignore for host in "abc"]
    assert ignored == [("noindex",), ("noindex",), ()]


@pytest.mark.parametrize(
    ("typed", "lines"),
    [
        ("Cache-Control: no-cache, max-age=0,X-A:b", ("Cache-Control: no-cache, max-age=0", "X-A: b")),
        ("X-A=$A,X-B=c:d", ("X-A: $A", "X-B: c:d")),
        ({"X-A": "a, https://a.test"}, ("X-A: a, https://a.test",)),
    ],
)
def test_ways_to_write_headers(typed, lines):
    assert options(headers=typed).headers == options(headers=", ".join(lines)).headers == lines


@pytest.mark.parametrize(
    "typed", [SECRET, f"Authorization: Bearer {SECRET}", f"Host: {SECRET}", f"X-A: {SECRET}\nX-B: b", f"X-A: é{SECRET}"]
)
def test_a_bad_header_is_refused_without_its_value(typed):
    with pytest.raises(BadInput, match="Bad option headers:") as error:
        options(headers=typed)
    assert SECRET not in str(error.value)


@pytest.mark.parametrize("values", [{"ignore": "robots"}, {"boost": "/a/"}, {"boost": "/a/=-1"}, {"boost": "=2"}])
def test_bad_options_are_refused(values):
    with pytest.raises(BadInput, match="Bad option"):
        options(**values)


@pytest.mark.parametrize("write", writing.WRITERS.values())
def test_the_options_pass_through_a_site_list(orbweave, write):
    given = options(headers="Accept: a, b, X-A: $A", ignore="noindex,nofollow", boost="?a=1=2,/b/=0.5")
    with orbweave.store() as store:
        importing.apply(store, importing.plan_import(store, reading.read(write([Site(1, "a", given)]))))
        with store.read() as db:
            site = sites.named(db, "a")
    assert site.options.given() == given.given() | {"name": "a"}
    assert (site.groups, site.options.boost_factors) == (("a",), {"?a=1": 2, "/b/": 0.5})
