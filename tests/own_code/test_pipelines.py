"""The user's pipelines and middlewares around the `site` spider: the item is the truth."""

import json
import sqlite3
import threading

from engine.crawl import item_edits
from engine.crawl.item_edits import ItemContent
from engine.document import Document, Kind, Link, Resource
from engine.model import Fetched
from engine.store.crawl import pages, sites, snapshots
from engine.web.snapshot_html import readable_copy
from tests.own_code.project import DOC_FILES
from tests.support.website import Reply, links, many_pages

ADDRESS = "zanzibar@secret.example"
CONTACT = f"""<title>Contact</title><meta name="description" content="Write to {ADDRESS}">
<meta name="keywords" content="{ADDRESS}"><nav>Menu {ADDRESS}</nav>
<main><h1>Contact</h1><h2 id="zanzibar">Ask {ADDRESS}</h2>
<p>Our office answers <b>{ADDRESS}</b> within a day, and the <a href="/refunds">moneyback form</a> at once.</p>
<p hidden>{ADDRESS}</p><p>Or see <a href="/team">{ADDRESS}</a></p></main>
<footer>other.zanzibar@secret.example</footer>"""


def validated(html):
    def reply(seen):
        fresh = seen.headers.get("If-None-Match") == '"1"'
        return Reply("" if fresh else html, 304 if fresh else 200, {"ETag": '"1"'})

    return reply


def everything_shown(orbweave, site, folder):
    """All that exports, hits and the snapshot of /contact hold."""
    folder.mkdir()
    for kind, name in (("jsonl", "pages.jsonl"), ("warc", "pages.warc"), ("mirror", "mirror")):
        orbweave.run("export", folder / name, "--format", kind)
    with orbweave.store() as store, store.read() as db:
        [page] = pages.by_url(db, site.at("/contact"))
        snapshot, options = snapshots.get(db, page.id), sites.get(db, page.site_id).options
    files = [path.read_text() for path in folder.rglob("*") if path.is_file()]
    return [*files, readable_copy(snapshot, page.url, options, ""), repr(snapshot), repr(orbweave.search("").hits)]


def test_the_pipeline_of_the_docs_redacts_and_drops_pages_that_answer_304(website, orbweave, project, tmp_path):
    html = {
        "/": "<title>Home</title>Welcome" + links("/contact", "/draft"),
        "/contact": CONTACT,
        "/draft": '<title>Draft plan</title>Unannounced <a href="/behind">takeover</a>',
        "/behind": "Reached through the draft",
        "/refunds": "Payments are returned",
        "/team": "Four people",
    }
    site = website({path: validated(page) for path, page in html.items()})
    orbweave.crawl(site)
    assert sorted(orbweave.paths("zanzibar")) == ["/contact", "/team"]

    for name in ("pipelines/tidy.py", "spiders/settings.py"):
        project.add(name, DOC_FILES[name])
    site.requests.clear()
    project.scrapy("crawl", "site", "-a", f"url={site.url}", "-O", "feed.jsonl")
    assert {seen.status for seen in site.requests if seen.path in html} == {304}
    feed = {line["url"]: line["body"] for line in map(json.loads, (project.folder / "feed.jsonl").open())}
    assert sorted(feed) == sorted(site.at(path) for path in html if path != "/draft")
    assert "answers [address] within" in feed[site.at("/contact")]
    assert orbweave.paths("zanzibar") == []

    project.scrapy("crawl", "site", "-a", f"url={site.url}")
    orbweave.run("reindex", "--extract")
    assert orbweave.paths("zanzibar") == orbweave.paths("unannounced") == orbweave.paths("takeover") == []
    assert "/refunds" in orbweave.paths("moneyback")
    assert orbweave.paths("reached") == ["/behind"]
    shown = everything_shown(orbweave, site, tmp_path / "exports")
    assert [text for text in shown if "zanzibar" in text] == []
    assert sum("answers [address] within" in text for text in shown) >= 5
    answer = orbweave.why(site.at("/draft"))
    assert (answer.reason, answer.searchable) == ("dropped", False)
    assert "it is a draft" in answer.message

    orbweave.crawl(site)
    assert orbweave.paths("unannounced") == ["/draft"]
    assert "/contact" in orbweave.paths("zanzibar")


def test_edits_of_every_style_are_stored_and_errors_are_blamed_on_the_code(website, orbweave, project):
    paths = ("/attribute", "/adapter", "/new", "/copy", "/broken", "/forgotten", "/middleware", "/gone")
    site = website({"/": "home" + links(*paths), **{path: f"<title>Old</title>text of {path}" for path in paths[:-1]}})
    site.pages["/copy"] = site.pages["/a/longer/copy"] = "the same text" + links("/a/longer/copy", "/copy")
    project.add(
        "mine.py",
        """
        from itemadapter import ItemAdapter
        from scrapy.http import HtmlResponse

        class Edit:
            def process_item(self, item):
                match item.url.rpartition("/")[2]:
                    case "attribute":
                        item.title = "Renamed"
                    case "adapter":
                        ItemAdapter(item)["fields"]["colour"] = {"ochre"}
                    case "new":
                        return {**ItemAdapter(item).asdict(), "body": ["first", "second"]}
                    case "broken":
                        return 1 / 0
                    case "forgotten":
                        return None
                return item

        class Inspect:
            def process_response(self, request, response):
                if request.url.endswith("/middleware"):
                    assert isinstance(response, HtmlResponse)
                    raise LookupError(response.css("title::text").get())
                return response
        """,
    )
    project.add("spiders/settings.py", 'DOWNLOADER_MIDDLEWARES["mine.Inspect"] = 500\nRETRY_TIMES = 7\n')
    settings = ("-s", 'ITEM_PIPELINES={"mine.Edit": 1}', "-s", "ROBOTSTXT_OBEY=0", "-s", "COOKIES_ENABLED=1")
    log = project.scrapy("crawl", "site", "-a", f"url={site.url}", *settings, "-O", "feed.jsonl", status=1).stderr

    assert [hit.title for hit in orbweave.search("renamed").hits] == ["Renamed"]
    assert [hit.fields["colour"] for hit in orbweave.search("ochre").hits] == [["ochre"]]
    assert orbweave.paths("first second") == ["/new"]
    assert orbweave.reasons(site, "/broken", "/forgotten", "/middleware", "/gone") == [*["code_error"] * 3, "not_found"]
    assert "LookupError: Old" in orbweave.why(site.at("/middleware")).message
    assert log.count("Traceback") == 3
    assert "in process_response" in log
    assert site.fetched().count("/middleware") == 1
    assert (project.folder / "feed.jsonl").read_text().count("the same text") == 1
    assert orbweave.reasons(site, "/copy", "/a/longer/copy") == ["indexed", "duplicate"]
    warned = [line.partition("ignores the setting ")[2].split(".")[0] for line in log.splitlines() if "ignores" in line]
    assert warned == ["ROBOTSTXT_OBEY", "RETRY_TIMES"]


def test_an_edited_file_keeps_neither_its_bytes_nor_its_place_in_the_ocr_queue():
    scan = Document(Kind.DOCUMENT, "pdf", title="Pay", text="Pay 1234\nto <Ann>", scanned_pages=[2])
    fetched = Fetched(Resource("http://a.test/a.pdf", b"%PDF 1234", {"etag": "1"}), scan, body_hash=7)
    redacted = item_edits.edited(fetched, ItemContent("Pay", "Pay ####\nto <Ann>"))
    assert "1234" not in repr((redacted.resource, redacted.document))
    assert b"<p>to &lt;Ann&gt;</p>" in redacted.resource.body
    assert (redacted.document.scanned_pages, redacted.document.filetype) == ([], "pdf")
    assert item_edits.edited(fetched, ItemContent(scan.title, scan.text)).document.scanned_pages == []


def test_an_edit_of_the_title_alone_keeps_the_text_that_lacks_the_removed_words():
    page = Document(title="Tea | Acme", text="Leaves", description="All about tea", side_text="Shop\nAcme Ltd")
    page.links = [Link("http://a.test/b", "Prices\nAbout ACME")]
    kept = item_edits.edited(Fetched(Resource("http://a.test/", b""), page), ItemContent("Tea", "Leaves")).document
    assert (kept.description, kept.side_text, kept.links[0].text) == ("All about tea", "Shop", "Prices")


def test_a_locked_database_fails_no_request(website, orbweave):
    site = website(many_pages(12))
    unlocking = []

    def lock_for_longer_than_the_timeout(seen):
        other = sqlite3.connect(orbweave.home / "store.sqlite", 60, isolation_level=None, check_same_thread=False)
        other.execute("BEGIN IMMEDIATE")
        unlocking.append(threading.Timer(8, other.close))
        unlocking[-1].start()
        return "first"

    site.pages["/p0"] = lock_for_longer_than_the_timeout
    site.pages["/p1"] = Reply("slow", delay=1.2)
    log = orbweave.crawl(site, "-s", "DOWNLOAD_TIMEOUT=6").stderr
    assert len(unlocking) == 1
    assert "retry/count" not in log
    assert len(orbweave.paths("")) == len(site.fetched()) == 13
