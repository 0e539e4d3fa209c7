"""Links, identity and text as real pages have them. Each test's pages are a folder of one site, crawled once."""

from urllib.parse import quote

import pytest

from tests.support.installation import Installation
from tests.support.website import Reply, Website, links, redirect

LONG = "/long/" + "x" * 2000
CHINESE = "这是一个关于数据库管理的中文页面，介绍如何备份和恢复重要的数据文件。"
ENCODED = {
    "gbk": (CHINESE + "熊猫", "gbk", "text/html; charset=gb2312", "熊猫"),
    "gb18030": (CHINESE * 3 + "长城", "gb18030", "text/html", "长城"),
    "big5": (
        "這是一個關於資料庫管理的中文頁面，介紹如何備份和還原重要的檔案。" * 3 + "鳳梨",
        "big5",
        "text/html",
        "鳳梨",
    ),
    "sjis": (
        "これは日本語のページです。さくらの写真を紹介しています。" * 3,
        "shift_jis",
        "text/html; charset=sjiss",
        "さくら",
    ),
    "euckr": ("이것은 한국어로 된 문서입니다. 김치 만드는 방법", "euc-kr", "text/html; charset=EUC-KR", "김치"),
}
PAGES = {
    "/base/late": f"<!--{' padding' * 700}--><base href='/based/'>late" + links("target"),
    "/base/commented": "<!-- <base href='/wrong/'> -->commented" + links("near"),
    "/malformed": "malformed" + links("http://[oops", "http://a:b:c/", "/after-malformed"),
    "/frames": '<frameset><frame src="/framed"></frameset>',
    "/area": '<map><area href="/mapped"></map><iframe src="/inner"></iframe>',
    "/refresh": '<meta content="0; URL=/refreshed" http-equiv="Refresh">moving',
    "/noscript": '<noscript><meta http-equiv="refresh" content="0;url=/no-js"></noscript>walrus',
    "/canonical/relative?from=menu": '<link rel="canonical" href="relative">heron',
    "/canonical/self": '<link rel="canonical" href="/canonical/self">ibis',
    "/canonical/circle": '<link rel="canonical" href="/canonical/back">jackal',
    "/canonical/broken": '<link rel="canonical" href="/canonical/gone">koala',
    "/canonical/home1": '<link rel="canonical" href="/">lemur of the forest',
    "/canonical/home2": '<link rel="canonical" href="/">marmot in the mountains',
    "/one/": "narwhal" + links("index.html", "/one/x/../", "./?utm_source=a&UTM_medium=b", "/one/#top", "/%6Fne/"),
    LONG: "ocelot",
    "/gbk-query": Reply(
        '<a href="find?q=中文">查找</a>'.encode("gbk"), headers={"Content-Type": "text/html; charset=gbk"}
    ),
    "/blocks": "<table><td>red</td><td>wine</td></table>alpha<br>beta <b>Z</b>ebra",
    "/broken": "nul\0byte afternul </ > afterslash" + "<div>" * 5000 + "afternesting",
    "/big": f'<meta name="keywords" content="{"key, " * 8000}">'
    + "<p>ordinary filler text here</p>" * 160_000
    + "quokka",
    **{
        f"/{name}": Reply(text.encode(codec), headers={"Content-Type": label})
        for name, (text, codec, label, _) in ENCODED.items()
    },
}
BEHIND = ["/based/target", "/base/near", "/after-malformed", "/framed", "/mapped", "/inner", "/refreshed"]


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site = Website({"/": links(*PAGES), **PAGES, **{path: f"behind {path}" for path in BEHIND}})
    site.pages |= {
        "/canonical/relative": PAGES["/canonical/relative?from=menu"],
        "/canonical/back": redirect("/canonical/circle"),
        "/one/index.html": PAGES["/one/"],
    }
    orbweave = Installation(tmp_path_factory.mktemp("home"))
    orbweave.crawl(site)
    site.stop()
    return site, orbweave


@pytest.mark.parametrize("path", BEHIND)
def test_links_resolve_and_are_followed_as_in_a_browser(crawled, path):
    assert path in crawled[1].paths("behind")


@pytest.mark.parametrize(
    ("word", "path"),
    [
        ("walrus", "/noscript"),
        ("heron", "/canonical/relative"),
        ("ibis", "/canonical/self"),
        ("jackal", "/canonical/circle"),
        ("koala", "/canonical/broken"),
        ("lemur", "/canonical/home1"),
        ("marmot", "/canonical/home2"),
        ("narwhal", "/one/"),
        ("ocelot", LONG),
        ("wine", "/blocks"),
        ("beta", "/blocks"),
        ("zebra", "/blocks"),
        ("afternul", "/broken"),
        ("afterslash", "/broken"),
        ("afternesting", "/broken"),
        *((word, f"/{name}") for name, (*_, word) in ENCODED.items()),
    ],
    ids=lambda value: value[:30],
)
def test_content_is_found_once(crawled, word, path):
    assert crawled[1].paths(f'"{word}"') == [path]


def test_spellings_of_one_url_are_fetched_once(crawled):
    assert sorted(path for path in crawled[0].fetched() if "ne/" in path) == ["/one/", "/one/index.html"]


def test_a_refresh_is_a_redirect_and_an_index_file_is_a_duplicate(crawled):
    site, orbweave = crawled
    assert orbweave.reasons(site, "/refresh", "/one/index.html") == ["redirected", "duplicate"]


def test_a_query_is_sent_in_its_pages_encoding(crawled):
    assert "/find?q=" + quote("中文".encode("gbk")) in crawled[0].fetched()


def test_a_huge_page_has_a_snippet(crawled):
    assert "quokka" in crawled[1].search("quokka").hits[0].snippet


def test_a_url_of_2000_characters_is_indexed_by_either_backend(website, either_backend):
    either_backend.crawl(website({"/": links(LONG), LONG: "ocelot"}))
    assert either_backend.paths("ocelot") == [LONG]
