"""What a page says."""

import json
from dataclasses import asdict
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.document import Resource
from engine.extract.extraction import MAX_META_LENGTH
from engine.extract.html.markup_problems import parse_errors

CHINESE = "我们的图书馆每天上午九点开门，读者可以在这里借阅中文书籍和期刊。"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (CHINESE + "朱镕基", "gbk", "gb2312"),
        (CHINESE, "gb18030", None),
        (CHINESE, "gbk", "gb-2313"),
        ("我們的圖書館每天上午九點開門，讀者可以在這裡借閱中文書籍。", "big5", None),
        ("図書館は毎朝九時に開きます。本を借りることができます。", "shift_jis", None),
        ("도서관은 매일 아침 아홉 시에 문을 엽니다.", "euc-kr", "EUC-KR"),
        ("Un café à côté", "utf-16", None),
    ],
)
def test_legacy_encodings_are_read_as_a_browser_reads_them(read, text, codec, label):
    meta = f'<meta charset="{label}">' if label else ""
    assert read(f"{meta}<p>{text}".encode(codec)).text == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<table><tr><td>red</td><td>wine</td></table>", "red\nwine"),
        ("a<br>b", "a\nb"),
        ("<b>W</b>ine", "Wine"),
        ('<a href="/1">red</a><a href="/2">wine</a>', "red wine"),
        ('<a href="/1">os</a>.<a href="/2">path</a><a href="/3">()</a>', "os.path()"),
        ('<a href="/1">北京</a><a href="/2">大学</a>', "北京大学"),
        ('<h2>Care<span class="editsection">[<a href="?edit">edit</a>]</span></h2>', "Care"),
        ('<h2>保养<span class="edit"><a href="?e">编辑</a> | <a href="?s">编辑源代码</a></span></h2>', "保养"),
        ('<h2>The menu <span class="guimenu"><a href="/edit">Edit</a></span></h2>', "The menu Edit"),
        ("one<div>two</div>three", "one\ntwo\nthree"),
        ("<p>one\n   two&nbsp;three", "one two three"),
        ("hy&shy;phen<wbr>ated", "hyphenated"),
        ("<p>档案\n  管理", "档案管理"),
        ("<ruby>漢<rt>kan</rt></ruby>字", "漢字"),
        ("a<script>b</script><style>c{}</style><!-- d --><template>e</template>", "a"),
        ("<p>be\0fore<p>\0after", "before\nafter"),
        ("<p>before </ x> after", "before after"),
        ("<body><noscript>Enable JavaScript.</noscript><noscript><p>The thread</noscript>", "The thread"),
    ],
)
def test_words_break_at_blocks_and_not_at_inline_tags(read, markup, text):
    assert read(markup).text == text


@pytest.mark.parametrize(
    "tag", ["div", "b", "nav", "section", "h2", "div class=sidebar", "span style='color:red'", "font size=5"]
)
def test_text_is_found_under_5000_nested_tags(read, tag):
    assert read(f"<{tag}>word " * 5000 + "needle").text.endswith("needle")


def test_a_huge_page_is_read_to_its_end_and_huge_keywords_are_cut(read):
    page = read(f'<meta name=keywords content="{"key, " * 8000}">' + "<p>Some filler text here.</p>" * 180_000 + "end")
    assert page.text.endswith("\nend")
    assert len(page.keywords) == MAX_META_LENGTH


def test_headings_emphasis_and_sections(read):
    page = read("""
        <h1>Guide</h1><p>An <em>opening</em> <span style="font-size: 24px">large</span> <i>plain</i>
        <section id="set up"><h2>Set-up<a href="#set up">¶</a></h2><p style="font-weight:700">Bold</section>
        <a name="use"></a> <h2>Use</h2><dl><dt id="os.sep">os.sep<dd>A string</dl>""")
    lines = page.text.split("\n")
    assert page.headings == ["Guide", "Set-up", "Use"]
    assert sorted(page.emphasis) == ["Bold", "large", "opening", "os.sep"]
    assert {lines[at]: name for at, name in page.sections} == {"Set-up": "set%20up", "Use": "use", "os.sep": "os.sep"}


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<title> A &amp;\n B </title><h1>C</h1>", "A & B"),
        ("<svg><title>Icon</title></svg><h1>Heading</h1>", "Heading"),
        ('<meta property="og:title" content="Shared"><p>Text', "Shared"),
    ],
)
def test_title(read, markup, title):
    assert read(markup).title == title


def test_dates_and_descriptions_come_from_the_content(read):
    graph = [
        {"@type": "Organization", "description": "The publisher"},
        {"@type": "Article", "description": "The story", "datePublished": "2020-01-01", "dateModified": "2021-02-03"},
    ]
    day = datetime(2021, 2, 3, tzinfo=UTC).timestamp()
    page = read(f'<script type="application/ld+json">{json.dumps({"@graph": graph})}</script>')
    assert (page.description, page.modified) == ("The story", day)
    assert read('<meta property="article:published_time" content="2021-02-03T08:00:00+08:00">').modified == day
    assert read('<meta name="PubDate" content="2021年2月3日"><script type="application/ld+json">{').modified == day
    assert read('<meta name="date" content="2999-01-01">').modified is None
    assert read("<p>Text", headers={"last-modified": "Wed, 03 Feb 2021 00:00:00 GMT"}).modified is None


def test_faults_of_markup_are_listed(read):
    assert read("<p id=a><p id=a><p id=b>").html_problems == ["missing title", "duplicate id: a"]
    sound = (
        b'<title>a<b</title><ul><li><img alt="a>b"><li><a href=./><br/></a></ul><!-- </b> --><script>"</div>"</script>'
    )
    assert parse_errors(Resource("http://site.test/", sound)) == []
    assert parse_errors(Resource("http://site.test/", b"<div><span>\n</div>\n</b>")) == [
        "parse error: line 1: <span> is never closed",
        "parse error: line 3: </b> closes nothing",
    ]


PIECES = [
    *(f"<{tag}>" for tag in ["main", "/main", "nav", "h1 id=\0", "/h1", "dt id=a", "frameset", "svg", "table", "td"]),
    *("<a href='b\0#c'>", "<a href=#>", "<img src=i.png alt='\0'>", "<title>", "</title>", "<base href=http://[>"),
    *("<p style='display:none'>", "<body role=navigation>", "<html role=main>", "<noscript>", "<select>", "</"),
    *("\0", "&#0;", "&#xD800;", "\ufdd0", "word", "字", " ", "<meta http-equiv=refresh content=0;x>", "<input type>"),
    '<script type="application/ld+json">{"description": "\\ud800\\u0000"}</script>',
]


@given(st.lists(st.sampled_from(PIECES), max_size=25))
def test_any_markup_gives_strings_that_a_database_accepts(read, pieces):
    page = read("".join(pieces))
    assert page.problem is None
    stored = json.dumps(asdict(page), ensure_ascii=False).encode()
    assert b"\\u0000" not in stored.replace(b"\\\\", b"")
    assert all(line < len(page.text.split("\n")) for line, _ in page.sections)
