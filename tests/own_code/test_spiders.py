"""The user's own spiders, in this project and in another, and Scrapy's commands."""

import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
import scrapy
from scrapy.link import Link

from crawler.own_spiders.item_visits import visit_of
from crawler.site_spider_settings import IGNORED
from tests.own_code.project import DOC_COMMANDS, DOC_FILES, Project
from tests.support.installation import PROJECT
from tests.support.website import Reply


def shop(*names):
    pages = {f"/{name}": f"<h1>{name}</h1><p>Leaves of {name}</p><i class=origin>Shizuoka</i>" for name in names}
    home = "".join(f'<a class=tea href="{path}">tea</a>' for path in pages)
    return {"/": home, "/robots.txt": "User-agent: *\nDisallow: /private", **pages}


def test_the_spider_of_the_docs(website, orbweave, project):
    others = [f"tea{n}" for n in range(12)]
    site = website(shop("sencha", "matcha", "private", *others))
    project.add("spiders/teas.py", DOC_FILES["spiders/teas.py"].replace("https://shop.example.org/", site.url))
    for program, *arguments in map(str.split, DOC_COMMANDS.splitlines()):
        result = project.scrapy(*arguments) if program == "scrapy" else orbweave.run(*arguments)
    assert {(hit["site"], hit["fields"]["origin"]) for hit in json.loads(result.stdout)["hits"]} == {
        ("teas", "Shizuoka")
    }
    assert "/private" not in site.fetched()
    assert orbweave.reasons(site, "/sencha", "/private", "/other") == ["indexed", "robots", "not_yielded"]
    assert site.requests[0].headers["User-Agent"].startswith("Orbweave/")

    # A run that meets an error removes nothing, a complete one does, and the guard holds the loss of most pages.
    site.pages = shop("sencha", *others) | {"/tea0": Reply("", 403)}
    project.scrapy("crawl", "teas")
    assert orbweave.reasons(site, "/matcha", "/tea0") == ["indexed", "indexed"]
    site.pages = shop("sencha", *others) | {"/sencha": "<h1>sencha</h1><p>Steamed</p>"}
    project.scrapy("crawl", "teas")
    assert (orbweave.paths("matcha"), orbweave.paths("steamed")) == ([], ["/sencha"])
    assert orbweave.reasons(site, "/matcha") == ["not_yielded"]
    site.pages = shop("sencha")
    assert "site confirm teas" in project.scrapy("crawl", "teas").stderr
    assert len(orbweave.paths("")) == 13
    orbweave.run("site", "confirm", "teas")
    assert orbweave.paths("") == ["/sencha"]

    site.requests.clear()
    orbweave.travel(days=400)
    assert "Nothing is due" in orbweave.run("crawl").stdout
    assert "scrapy crawl teas" in orbweave.run("crawl", "teas", ok=False).stderr
    orbweave.run("schedule", "--once")
    assert site.requests == []


def test_the_example_spider_gives_anchor_text_and_its_site_has_a_weight(website, orbweave, project):
    site = website(
        {
            "/": '<h1>Home</h1><article><p><a href="/a">kettlebook</a> on brewing</p></article><a href="/copy">x</a>',
            "/a": "<meta name=author content=Mirabel><h1>Water</h1><article><p>Boil it for brewing</p></article>",
        }
    )
    site.pages["/copy"] = site.pages["/a"]
    orbweave.crawl(website({"/": "brewing"}), name="other")
    orbweave.run("site", "add", site.url, "--name", "articles", "--weight", "100")
    project.scrapy("crawl", "articles", "-a", f"url={site.url}", "-O", "feed.jsonl")
    assert "/a" in orbweave.paths("kettlebook")
    assert orbweave.paths("mirabel") == ["/a"]
    assert [hit.site for hit in orbweave.search("brewing").hits] == ["articles", "articles", "other"]
    assert orbweave.reasons(site, "/copy") == ["duplicate"]
    assert len((project.folder / "feed.jsonl").read_text().splitlines()) == 2

    site.pages["/robots.txt"] = Reply("", 503)
    site.requests.clear()
    project.scrapy("crawl", "articles", "-a", f"url={site.url}")
    assert (site.fetched(), orbweave.paths("mirabel")) == ([], ["/a"])


def test_the_addon_in_a_project_with_its_own_spiders_pipelines_and_reactor(either_backend, tmp_path):
    other = Project(tmp_path / "other", either_backend)
    other.add("scrapy.cfg", "[settings]\ndefault = settings\n")
    other.add("settings.py", DOC_FILES["settings.py"])
    other.add("settings.py", 'SPIDER_MODULES = ["spiders"]\nITEM_PIPELINES = {"pipelines.Redact": 300}\n')
    other.add("settings.py", 'TWISTED_REACTOR = "twisted.internet.selectreactor.SelectReactor"\n')
    other.add(
        "pipelines.py",
        """
        from scrapy.exceptions import DropItem

        class Redact:
            def process_item(self, item):
                if "unwanted" in item["url"]:
                    raise DropItem("not for sale")
                return item | {"body": item["body"].replace("hunter2", "")}
        """,
    )
    other.add(
        "spiders/__init__.py",
        """
        import scrapy

        class Stock(scrapy.Spider):
            name = "stock"

            async def start(self):
                for path, body in [("a", "kettle hunter2"), ("a#again", "repeat"), ("unwanted", "pot"), ("b", "cup")]:
                    yield {"url": f"http://127.0.0.1:9/{path}", "body": body, "price": {"a": 9.5}.get(path, "ask")}
        """,
    )
    log = other.scrapy("crawl", "stock", "-O", "feed.jsonl", first_on_path=False).stderr
    assert "ERROR" not in log
    assert [(hit.site, hit.fields["price"]) for hit in either_backend.search("kettle").hits] == [("stock", 9.5)]
    assert either_backend.paths("hunter2") == either_backend.paths("repeat") == []
    assert either_backend.paths("ask") == ["/b"]
    assert "not for sale" in either_backend.why("http://127.0.0.1:9/unwanted").message
    assert len((other.folder / "feed.jsonl").read_text().splitlines()) == 3


@pytest.mark.parametrize("package", ["crawler", "engine"])
def test_a_project_with_a_package_named_like_ours_is_told_so(orbweave, tmp_path, package):
    other = Project(tmp_path / "other", orbweave)
    other.add("scrapy.cfg", f"[settings]\ndefault = {package}.settings\n")
    other.add(f"{package}/__init__.py", "")
    # The `scrapy` command puts the project's folder last on the path, and `python` puts it first.
    # An editable install has a finder of its own, under which nothing is hidden. This is the path of a plain install.
    installed = (
        "import sys; sys.meta_path[:] = [one for one in sys.meta_path if 'editable' not in repr(one)];"
        f"sys.path.insert(1, {str(PROJECT)!r})"
    )
    for code, message in (
        (f"{installed}; sys.path.append(sys.path.pop(0)); import {package}.settings", "which hides the project's own"),
        (f"{installed}; from orbweave import Addon", f"Orbweave's package {package!r} is hidden by"),
    ):
        assert (
            message
            in subprocess.run([sys.executable, "-c", code], cwd=other.folder, capture_output=True, text=True).stderr
        )


def test_a_spider_stops_with_an_error_if_another_site_has_its_name(website, orbweave, project):
    orbweave.crawl(website({"/": "precious"}), name="endless")
    project.add(
        "spiders/endless.py",
        """
        import asyncio, itertools, scrapy

        class Endless(scrapy.Spider):
            name = "endless"

            async def start(self):
                for number in itertools.count():
                    await asyncio.sleep(0.01)
                    yield {"url": f"http://127.0.0.1:9/{number}", "title": "intruder"}
        """,
    )
    assert "another site has that name" in project.scrapy("crawl", "endless", status=1).stderr
    assert orbweave.paths("") == ["/"]


def test_scrapys_commands(website, orbweave, project):
    site = website({"/": "<title>Tea</title><p>Green leaves</p>"})
    assert "Green leaves" in project.scrapy("fetch", site.url).stdout
    assert project.scrapy("shell", site.url, "-c", "response.css('title::text').get()").stdout == "Tea\n"
    project.scrapy("parse", site.url, "--spider", "site", "--pipelines", "-o", "parsed.jsonl")
    assert json.loads((project.folder / "parsed.jsonl").read_text())["body"] == "Green leaves"
    assert not orbweave.home.exists()

    project.scrapy("genspider", "mine", site.url)
    assert project.scrapy("list").stdout.split() == ["articles", "mine", "site"]
    made = (project.folder / "spiders/mine.py").read_text()
    project.add(
        "alone.py", made.replace('"mine"', '"alone"').replace("pass", 'yield {"url": response.url, "title": "Oolong"}')
    )
    project.scrapy("runspider", "alone.py")
    assert [hit.site for hit in orbweave.search("oolong").hits] == ["alone"]


class TeaItem(scrapy.Item):
    url, title, picked, unset = scrapy.Field(), scrapy.Field(), scrapy.Field(), scrapy.Field()


@dataclass
class Tea:
    url: str
    title: object
    picked: object


@pytest.mark.parametrize("kind", [dict, TeaItem, Tea])
def test_any_kind_of_item_becomes_a_document_with_json_fields(kind):
    picked = {"on": date(2030, 5, 1), 1: (Decimal("2.5"), float("nan"), b"\0x", Tea("u", None, {"b", "a"}))}
    document = visit_of(kind(url=["http://a.test/x"], title=[" Green", "tea\ud800"], picked=picked)).outcome.document
    assert document.title == "Green tea\ufffd"
    nested = {"url": "u", "title": None, "picked": ["a", "b"]}
    assert document.fields == {"picked": {"on": "2030-05-01", "1": [2.5, None, "\ufffdx", nested]}}


@pytest.mark.parametrize(
    "item",
    [
        {"title": "t"},
        {"url": "/x", "title": "t"},
        {"url": "file:///x", "title": "t"},
        {"url": "http://a.test/", "body": " "},
    ],
)
def test_an_item_that_is_no_page_is_not_stored(item):
    assert visit_of(item) is None


def test_links_may_be_given_in_any_usual_shape():
    given = [Link("http://a.test/1", "one"), ("2", "two"), {"url": "/3", "text": "three"}, "/4", "mailto:x", None]
    found = visit_of({"url": "http://a.test/", "title": "t", "links": given}).links.values()
    assert [(link.url[-1], link.text) for link in found] == [("1", "one"), ("2", "two"), ("3", "three"), ("4", "")]


def test_the_docs_name_every_ignored_setting():
    doc = (PROJECT / "docs/own-code.md").read_text()
    assert [pattern for patterns in IGNORED.values() for pattern in patterns if f"`{pattern}`" not in doc] == []
