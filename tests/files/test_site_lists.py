import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import BadInput
from engine.model import Site
from engine.operate.site_lists import importing, reading
from engine.operate.site_lists.writing import WRITERS
from engine.options import SiteOptions
from engine.store.crawl import sites

CLEAN = "url,name,weight\nhttps://a.example.org/,文档,0.5\nhttps://b.example.org/,,\n"
EVERY_OPTION = {
    "url": "https://docs.example.org/a,b/?q=%7B1..3%7D",
    "name": "=HYPERLINK(1)",
    "depth": 0,
    "weight": 1.125,
    "spider": "teas",
    "boost": ["/a,b/*=2", "/old/=0.5"],
    "ignore": ["noindex", "nofollow"],
    "headers": ["X-Team: a, b", "X-Key: $WIKI_KEY"],
    "include": ["/a,b/*", "/c"],
    "exclude": ["-draft", "/old/*"],
    "hosts": ["*.example.org", "cdn.example.net:8443"],
    "page_budget": 70,
    "host_pages": 5,
    "traps": "follow",
    "delay": 0.00001,
    "concurrency": 2,
    "min_interval": "30m",
    "max_interval": "7d",
    "languages": ["en", "zh-Hans"],
    "category": '说明; "书"',
    "region": "@eu",
    "keep": "#main,\narticle",
    "drop": '[class="ad"]',
    "render": "never",
    "auth": "form",
    "auth_user": "'+robot",
    "auth_secret_env": "DOCS_SECRET",
    "login_url": "https://docs.example.org/login",
    "groups": ["staff", "ops"],
}


def read(content, **options):
    return reading.read(content.encode() if isinstance(content, str) else content, **options)


def parsed(content, **options):
    listing = read(content, **options)
    assert not listing.problems
    return [SiteOptions.parse(entry.values) for entry in listing.entries]


def bring_in(store, content):
    plan = importing.plan_import(store, read(content))
    if not plan.problems:
        importing.apply(store, plan)
    return plan


def stored(store):
    with store.read() as db:
        return {site.name: site for site in sites.every(db)}


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("0.5", "0,5"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("0.5\n", "0.5\nurl,name,weight\n"),
        "Our sites, 2026\n\n" + CLEAN,
        CLEAN.replace("url,name,weight", "Start URL, Name, WEIGHT"),
        ",url,name,weight,Notes\n0,https://a.example.org/,文档,0.5,ask first\n1,https://b.example.org\n",
        '[[site]]\nurl="https://a.example.org"\nName="文档"\nweight=0.5\n[[site]]\nurl="https://b.example.org"\n',
    ],
)
def test_a_list_as_people_save_it_reads_like_the_clean_one(saved):
    assert parsed(saved) == parsed(CLEAN)
    assert [(site.name, site.weight) for site in parsed(saved)] == [("文档", 0.5), (None, 1.0)]


def test_another_encoding_has_to_be_named():
    with pytest.raises(BadInput, match="--encoding"):
        read(CLEAN.encode("gbk"))
    assert parsed(CLEAN.encode("gbk"), encoding="gbk") == parsed(CLEAN)


def test_a_plain_list_may_have_a_title_and_comments():
    content = 'Sites\n# docs\n\na.example.org  # ours\nhttp://b.example.org/#/guide,,\n"https://c.example.org/x,y"\n'
    urls = ["https://a.example.org/", "http://b.example.org/#/guide", "https://c.example.org/x,y"]
    assert [site.url for site in parsed(content)] == urls
    assert list(read(content).notes) == [1]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("a.example.org\n\nftp://b.example.org/\n", 3, "only http and https"),
        ("a.example.org\nTotal\n", 2, "not a URL"),
        ("a.example.org\nhttps://b.example.org/,docs,3\n", 2, "header row"),
        ("https://a.example.org/ docs\n", 1, "space"),
        ("https://{a..9}.example.org/\n", 1, "Write a range like"),
        ("Title\nurl,depth\na.example.org,1\n\nb.example.org,-1\n", 5, "depth=-1"),
        ("url,weight\na.example.org,0,94\n", 2, "under no heading"),
        ("url;host_pages\na.example.org;1.000\n", 2, "ambiguous"),
        ("url,name\n,docs\n", 2, "url is missing"),
        ('url,name\na.example.org,"docs\nb.example.org,b\n', 2, "quotation mark"),
        ("https://a.example.org/\nurl\nb.example.org\n", 1, "above the header"),
        ("url,name\n{a..c}.example.org,docs\n", 2, "can't share one name"),
        ("url,depth\na.example.org,1\nhttp://a.example.org,2\n", 3, "Line 2 already gives"),
        ("url,name\na.example.org,docs\nb.example.org,docs\n", 3, "Line 2 already gives"),
        ('[[site]]\nurl = "a.example.org"\n\n[[site]]\nurl = "b.example.org"\nwieght = 2\n', 4, "mean 'weight'"),
    ],
)
def test_a_bad_row_is_reported_with_its_line(orbweave, content, line, cause):
    with orbweave.store() as store:
        problems = bring_in(store, content).problems
    assert list(problems) == [line]
    assert cause in problems[line]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\nurl,wieght\na.example.org,2\n", "line 2: Unknown column 'wieght'. Did you mean 'weight'"),
        ("url,depth,Depth\n", "twice"),
        ("[[site]]\nurl = a.example.org\n", "line 2"),
        ('depth = 2\n[[site]]\nurl = "a.example.org"\n', "a table of its own"),
        (b"PK\x03\x04", "Save the list as CSV"),
        ("a.example.org\nhttps://{1..999999999999}.{a..z}.example.org/\n", "line 2: That makes more than 50,000"),
        ("{1..30000}.example.org\n{1..30000}.example.net\n", "line 2: That makes more than 50,000"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused(content, cause):
    with pytest.raises(BadInput, match=cause):
        read(content)


def test_ranges_expand_in_the_url_and_the_name():
    expanded = parsed("url,name\nhttps://{b..a}.example.org/{09..10}/,{b..a}{09..10}\nexample.net/?p={9..10},\n")
    assert [(site.url.removeprefix("https://"), site.name) for site in expanded] == [
        ("b.example.org/09/", "b09"),
        ("b.example.org/10/", "b10"),
        ("a.example.org/09/", "a09"),
        ("a.example.org/10/", "a10"),
        ("example.net/?p=9", None),
        ("example.net/?p=10", None),
    ]


def test_thousands_of_sites_get_names_of_their_own_and_a_second_import_changes_nothing(store):
    content = "https://example.org/{1..2000}.html\nhttp://example.org/7.html\n"
    first, second = bring_in(store, content), bring_in(store, content)
    assert (len(first.added), first.repeated, len(stored(store))) == (2000, 1, 2000)
    assert stored(store)["example.org-2000"].options.url == "https://example.org/2000.html"
    assert (second.added, second.changed, second.problems) == ({}, [], {})


def test_known_sites_are_found_by_name_or_url_and_keep_what_the_list_leaves_empty(store):
    bring_in(store, "url,name,depth,groups\na.example.org,a,3,staff\nb.example.org,b,,\n")
    bring_in(store, "url,name,weight,groups\n,a,2,\nb.example.org,renamed,,\n")
    after = stored(store)
    assert list(after) == ["a", "renamed"]
    assert (after["a"].options.weight, after["a"].options.depth, after["a"].groups) == (2, 3, ("staff",))


@pytest.mark.parametrize("form", WRITERS)
def test_an_export_brings_back_every_option(form):
    built = {"url": "https://docs.example.org/", "name": "built", "folder": "/srv/build, old"}
    assert EVERY_OPTION.keys() | built.keys() == SiteOptions.model_fields.keys()
    for options in map(SiteOptions.parse, (EVERY_OPTION, built)):
        assert parsed(WRITERS[form]([Site(1, options.name, options)])) == [options]


labels = st.text("ab =+-@'\",;#[]{}\\文", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(labels, st.lists(labels, min_size=1, max_size=3), st.sampled_from(list(WRITERS)))
def test_any_label_survives_an_export_and_is_no_formula(name, groups, form):
    options = SiteOptions.parse({"url": "example.org", "name": name, "groups": groups})
    content = WRITERS[form]([Site(1, name, options)])
    assert parsed(content) == [options]
    if form == "csv":
        _, row = csv.reader(io.StringIO(content.decode("utf-8-sig")))
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in row)


def test_the_command_imports_nothing_from_a_bad_file_unless_told_to(orbweave, tmp_path):
    file = tmp_path / "sites.csv"
    file.write_text("url,depth\na.example.org,1\nb.example.org,\x1b[2Jdeep\n")
    refusal = orbweave.run("site", "import", file, ok=False).stderr
    assert "line 3: Bad option depth" in refusal
    assert "Nothing was imported" in refusal
    assert "\x1b" not in refusal
    assert "Without --dry-run: 1 site added" in orbweave.run("site", "import", file, "--skip-bad", "--dry-run").stdout
    assert (
        "1 site added, 0 changed, 0 unchanged, 1 bad row" in orbweave.run("site", "import", file, "--skip-bad").stdout
    )

    assert "--force" in orbweave.run("site", "export", file, ok=False).stderr
    exported = orbweave.run("site", "export").stdout
    assert exported == "\ufeffurl,name,depth\na.example.org/,a.example.org,1\n"
    assert "0 changed, 1 unchanged" in orbweave.run("site", "import", "-", stdin=exported).stdout


def test_an_imported_weight_reaches_the_results(website, orbweave):
    site = website({"/a/": "<title>Tea</title>tea leaves", "/b/": "<title>Tea</title>a pot of tea, and a lot more"})
    orbweave.run("site", "import", "-", stdin=f"url,name\n{site.url}{{a..b}}/,{{a..b}}\n")
    orbweave.crawl()
    assert orbweave.paths("tea") == ["/a/", "/b/"]
    orbweave.run("site", "import", "-", stdin="url,name,weight\n,b,10\n")
    assert orbweave.paths("tea") == ["/b/", "/a/"]


@pytest.mark.parametrize("name", ["Team\u00a0docs", "👩\u200d💻 Developers", "技术\u3000文档", "کتاب\u200cها"])
def test_a_name_may_hold_any_space_or_emoji_and_a_number_may_be_full_width(orbweave, name):
    with orbweave.store() as store:
        assert not bring_in(
            store, f"url,name,weight,depth,max_interval\na.example.org,{name},１．５,３,７ｄ\n"
        ).problems
        with store.read() as db:
            options = sites.named(db, name).options
            assert sites.named(db, name.replace("\u00a0", " ")).options == options
    assert (options.weight, options.depth, options.max_interval) == (1.5, 3, 7 * 86400)
