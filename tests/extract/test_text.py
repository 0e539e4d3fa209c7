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

KATEX = (
    '<span class="katex"><span class="katex-mathml"><math><semantics><mfrac><mtext>distance</mtext><mtext>time</mtext>'
    "</mfrac><annotation>\\frac{distance}{time}</annotation></semantics></math></span>"
    '<span class="katex-html" aria-hidden="true"><span>time</span><span>distance</span></span></span>'
)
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
        ("Hargreave<sup>12</sup>and <sup>3</sup>Leeds", "Hargreave 12 and 3 Leeds"),
        ('Ann<sup><a href="#n">a</a></sup> has 10<sup>3</sup>', "Ann a has 10 3"),
        ("21<sup>st</sup> floor, 9 m<sup>2</sup> of H<sub>2</sub>O", "21st floor, 9 m2 of H2O"),
        ('<pre><span class="linenos">1</span>limit = <span>2</span><span>e</span></pre>', "1 limit = 2e"),
        ("<span>Vegan</span><span>Quick</span>", "Vegan Quick"),
        (f"<p>So {KATEX} holds", "So distance time holds"),
        ('npm i <a class="__cf_email__" data-cfemail="107c797250243e223e20">[email protected]</a>', "npm i lib@4.2.0"),
        ('<x-a><template shadowrootmode="open"><p>in<x-b><template shadowrootmode="closed"><p>deep', "in\ndeep"),
        ("<x-a><template shadowrootmode=open><style>p{}</style><p>shade</p></template>light</x-a>", "shade\nlight"),
        ("<html><head><title/></head><body><p>kept", "kept"),
        ('<?xml version="1.0"?><html><script src="/a/b.js"/><body><textarea/>one<br/>two', "one\ntwo"),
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


def test_the_outline_has_each_heading_in_order_with_its_line_and_level(read):
    page = read("<h1>Guide</h1><p>Intro<h3>Fine<br>print</h3><h2></h2><nav><h2>Menu</h2></nav><h2>Use</h2>")
    assert page.outline == [(0, 1, "Guide"), (2, 3, "Fine print"), (4, 2, "Use")]


@pytest.mark.parametrize(
    ("markup", "text", "side_text"),
    [
        ("<span>vegan</span><span>quick meal</span> by Li<sup>2</sup>", "veganquick meal by Li2", "vegan quick\nLi"),
        ("Copper kettle<small>new</small>", "Copper kettlenew", "kettle new"),
        ("<x-tag>walnut</x-tag><x-tag>pecan</x-tag>", "walnutpecan", "walnut pecan"),
        ("<b><i>quince</i></b><!--[--><time>today</time>", "quincetoday", "quince today"),
        ("<pre><span>a = first</span><span>omega = b</span></pre>", "a = firstomega = b", "first omega"),
        ("<b>हिंदी</b><i>भाषा</i>", "हिंदीभाषा", "हिंदी भाषा"),
        ("<b>café</b><i>été</i> <b>чай</b><i>мёд</i> what?<b>now</b>", "caféété чаймёд what?now", "café été\nчай мёд"),
        ("<b>one</b>, <b>two</b> 中<b>文</b>", "one, two 中文", ""),
    ],
)
def test_words_that_only_a_style_sheet_may_separate_are_indexed_both_ways(read, markup, text, side_text):
    page = read(markup)
    assert (page.text, page.side_text) == (text, side_text)


def test_attributes_count_in_any_letter_case(read):
    page = read('<P>Tea</P><P HIDDEN>Secret</P><DIV Role="navigation">Menu</DIV><P Data-NoSnippet>Aside</P>')
    assert (page.text, page.hidden_text, page.side_text, page.nosnippet_text) == ("Tea", "Secret", "Menu", "Aside")


def test_the_edit_link_of_a_heading_is_side_text(read):
    page = read('<h2>Care<span class="editsection">[<a href="?edit">edit</a>]</span></h2>')
    assert (page.headings, page.side_text) == (["Care"], "[edit]")


def test_the_text_of_an_inline_frame_is_read_and_its_meta_tags_are_not(read):
    page = read('<p>Demo<iframe srcdoc="<meta name=robots content=noindex><p>Pears<script>go()</script>"></iframe>')
    assert (page.text, page.noindex) == ("Demo Pears", False)


def test_streamed_content_takes_the_place_of_its_fallback(read):
    page = read(
        '<main><h1>Shop</h1><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>End</p></main>'
        '<div hidden id="S:0"><p>Kettles</p><table><tbody><template id="P:1"></template></tbody></table></div>'
        '<table hidden><tbody id="S:1"><tr><td>Copper</td></tr></tbody></table><script>$RC("B:0","S:0")</script>'
    )
    assert (page.text, page.side_text, page.hidden_text) == ("Shop\nKettles\nCopper\nEnd", "", "")


@pytest.mark.parametrize(
    ("markup", "followed"),
    [
        ("""<div onclick="location.href='/p'">Pears</div>""", True),
        ("""<table><tr onclick='window.location = "/p"; return false'><td>Pears</table>""", True),
        ("""<input type="button" value="Pears" onclick="window.open('/p', '_blank')">""", True),
        ("""<a href="javascript:location.assign('/p')">Pears</a>""", True),
        ("""<li data-href="/p">Pears""", True),
        ("<p onclick='location.href=`/p`'>Pears", True),
        ("<p onclick='location.href=`/p/${id}`'>Pears", False),
        ('<svg><a xlink:href="/p"><text>Pears</text></a></svg>', True),
        ('<select onchange="location.href=this.value"><option value=0>Choose<option value="/p">Pears</select>', True),
        ('<select onchange="this.form.submit()"><option value="/p">Pears</select>', False),
        ("""<button onclick="location.href='/p' + id">Pears</button>""", False),
        ("""<button onclick="if (confirm('Delete?')) location.href='/p'">Pears</button>""", False),
    ],
)
def test_links_that_a_click_handler_opens(read, markup, followed):
    assert [(link.url, link.text) for link in read(markup).links] == [("http://site.test/p", "Pears")] * followed


@pytest.mark.parametrize(
    "date", ["{}-06-25", "{}-06-25T15:00:00Z", "25 Jun {} 15:00:00 PST", "Friday, 25-Jun-{} 15:00:00 GMT", "25 Jun {}"]
)
def test_unavailable_after_is_noindex_once_its_date_has_passed(read, date):
    for year, passed in ((2010, True), (2999, False)):
        rule = f"unavailable_after: {date.format(year)}, noarchive"
        for page in (read(f'<meta name="robots" content="{rule}">'), read("<p>A", headers={"x-robots-tag": rule})):
            assert (page.noindex, page.noarchive) == (passed, True)
            assert datetime.fromtimestamp(page.unavailable_after, UTC).year == year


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
    assert read('<meta name="citation_publication_date" content="2021/02/03">').modified == day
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
