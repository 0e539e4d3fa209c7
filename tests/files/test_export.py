import gzip
import json
import unicodedata
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urljoin, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser
from warcio.archiveiterator import ArchiveIterator

from engine.operate.export.file_names import FileNames
from engine.operate.export.rewriting import rewrite
from engine.operate.output_files import new_file, new_folder
from tests.files.in_process import InProcess
from tests.support.installation import PROJECT
from tests.support.website import Reply, Website, redirect

AWKWARD = ["/a", "/A", "/a.html", "/a.html/b", "/a?x=1", "/a?x=2", "/..%2F..%2F..%2Fescape", "/nul", "/" + "long" * 150]
LINKS = [*AWKWARD, "/moved#part", "/copy", "/gbk", "/notes.exe", "/unkept", "/gone", "https://example.org/x"]
ZIPPED = b"<title>/a</title><p>This is /a.</p>"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site = Website({path: f"<title>{path}</title><p>This is {path}.</p>" for path in AWKWARD})
    site.pages |= {
        "/": "<title>Home</title><script>alert(1)</script>" + "".join(f'<a href="{to}">{to}</a> ' for to in LINKS),
        "/a": Reply(gzip.compress(ZIPPED), headers={"Content-Encoding": "gzip", "Set-Cookie": "session=secret"}),
        "/moved": redirect("/copy"),
        "/copy": ZIPPED,
        "/gbk": '<meta charset="gbk"><title>档案</title><a href="/">首页</a>'.encode("gbk"),
        "/notes.exe": Reply("Plain words.", headers={"Content-Type": "text/plain"}),
        "/unkept": '<meta name="robots" content="noarchive"><title>Unkept</title>',
        "/staff/": "<title>Salaries</title>",
    }
    orbweave = InProcess(tmp_path_factory.mktemp("home"))
    orbweave.run("site", "import", "-", stdin=f"url,name,groups\n{site.url},<b>open,\n{site.url}staff/,staff,hr\n")
    orbweave.crawl()
    site.stop()
    orbweave.site = site
    return orbweave


def titles(lines):
    return {json.loads(line)["title"] for line in lines.splitlines()}


def test_json_lines_hold_protected_sites_only_on_request(crawled, tmp_path):
    public = crawled.run("export")
    assert titles(public.stdout) >= {"Home", "档案", "/a?x=1"}
    assert "Salaries" not in public.stdout
    documented = (PROJECT / "docs/reports.md").read_text(encoding="utf-8").partition("### JSON Lines")[2]
    assert all(f"`{key}`" in documented for key in json.loads(public.stdout.splitlines()[0]))
    assert "Protected sites left out: 1" in public.stderr
    assert titles(crawled.run("export", "--site", "staff").stdout) == {"Salaries"}
    crawled.run("export", tmp_path / "all.jsonl", "--protected")
    assert titles((tmp_path / "all.jsonl").read_text()) == titles(public.stdout) | {"Salaries"}
    assert (tmp_path / "all.jsonl").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("name", ["pages.warc", "pages.warc.gz"])
def test_warcio_reads_the_warc_back(crawled, tmp_path, name):
    crawled.run("export", tmp_path / name)
    responses = {}
    with (tmp_path / name).open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            body = record.content_stream().read()
            if record.rec_type == "response":
                assert record.http_headers["content-length"] == str(len(body))
                responses[record.rec_headers["WARC-Target-URI"].replace(crawled.site.url, "/")] = (
                    record.http_headers,
                    body,
                )
    assert responses.keys() == {"/", *AWKWARD, "/moved", "/copy", "/gbk", "/notes.exe"}
    headers, body = responses["/a"]
    assert (body, headers["content-encoding"], headers["set-cookie"]) == (ZIPPED, None, None)
    assert responses["/gbk"][1] == crawled.site.pages["/gbk"]
    assert responses["/moved"][0]["location"] == crawled.site.at("/copy")


def links_of(file):
    """Each link's text, and the URL that a browser would open."""
    return {a.text(): urljoin(file.as_uri(), a.attributes["href"]) for a in LexborHTMLParser(file.read_text()).css("a")}


def opened(url):
    assert url.startswith("file:")
    return Path(unquote(urlsplit(url).path))


def test_every_link_of_a_mirror_leads_to_its_own_page_or_to_the_web(crawled, tmp_path):
    said = crawled.run("export", tmp_path / "mirror").stderr
    assert "Left out: 1 marked noarchive" in said
    assert [child.name for child in tmp_path.iterdir()] == ["mirror"]
    home = opened(links_of(tmp_path / "mirror" / "index.html")["<b>open"])
    assert "alert" not in home.read_text()
    links = links_of(home)
    for path in AWKWARD:
        assert f"This is {path}.<" in opened(links[path]).read_text()
    assert links["/moved#part"] == links["/copy"] + "#part" == links["/a"] + "#part"
    assert opened(links_of(opened(links["/gbk"]))["首页"]) == home
    assert opened(links["/notes.exe"]).suffix == ".txt"
    assert [links[path] for path in LINKS[-3:]] == [crawled.site.at("/unkept"), crawled.site.at("/gone"), LINKS[-1]]


def test_nothing_is_overwritten_by_surprise(crawled, tmp_path):
    mine = tmp_path / "mine.jsonl"
    mine.write_text("precious")
    assert "--force" in crawled.run("export", mine, ok=False).stderr
    assert "not an empty folder" in crawled.run("export", tmp_path, "--force", ok=False).stderr
    assert "Unknown site" in crawled.run("export", mine, "--force", "--site", "nope", ok=False).stderr
    assert mine.read_text() == "precious"
    crawled.run("export", mine, "--force")
    assert "Home" in titles(mine.read_text())


def test_an_interrupted_export_leaves_things_as_they_were(tmp_path):
    (tmp_path / "old").write_text("precious")
    with pytest.raises(KeyboardInterrupt), new_folder(tmp_path / "new") as folder:
        (folder / "half").touch()
        with new_file(tmp_path / "old", replace=True) as file:
            file.write(b"half")
            raise KeyboardInterrupt
    assert {child.name: child.read_text() for child in tmp_path.iterdir()} == {"old": "precious"}


PIECES = ["a", "A", "/", "..", ".html", "index", "?", "~1", "~2", "%2F", "%00", "%5C", ":", "CON", "x" * 120]
PIECES += map(quote, ["é", "e\u0301", "档" * 50, "．．", "／"])


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=30))
def test_no_url_leaves_the_folder_or_takes_the_place_of_another(paths):
    names = FileNames()
    claimed = [names.claim(f"http://host/{path}", "html") for path in paths]
    files = {PurePosixPath(unicodedata.normalize("NFD", name).lower()) for name in claimed}
    assert len(files) == len(paths)
    assert not files & {folder for file in files for folder in file.parents}
    for name in claimed:
        assert name.startswith("host/")
        assert len(name.encode()) < 500
        assert all(0 < len(part.encode()) < 255 and part[0] != "." for part in name.split("/"))
        assert not set(name) & set('\0\\:?*"<>|')


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ('<base href="/b/"><a href="p#top">', '<a href="local.html#top">'),
        ('<a href="#top"><a href="mailto:tea@example.org">', '<a href="#top"></a><a href="mailto:tea@example.org">'),
        ('<img srcset="s.png, l,1.png 2x">', 'srcset="http://host/a/s.png, http://host/a/l,1.png 2x"'),
        ("<style>a > b { background: url('i.png') }</style>", "a > b { background: url('http://host/a/i.png') }"),
        ('<meta http-equiv="Refresh" content="60; URL=/b/p">', 'content="60; URL=local.html"'),
        ('<frameset><frame src="../b/p"></frameset>', '<frame src="local.html">'),
        ("<!-- <head> --><p onclick='go()'>", "<html><head><meta charset"),
    ],
)
def test_rewriting(markup, expected):
    local = {"http://host/b/p": "local.html"}
    page = rewrite(markup, "http://host/a/", "utf-8", lambda url: local.get(url, url)).decode("utf-8-sig")
    assert expected in page
    assert "script-src 'none'" in LexborHTMLParser(page).css_first("head meta[http-equiv]").attributes["content"]
