"""HTML and other formats as Markdown. markdown-it reads the result back, as a program that gets it would."""

from html import escape

import pytest
from hypothesis import given, settings, strategies
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from engine.document import Resource
from engine.extract.extraction import extract
from engine.extract.markdown.blocks import fragment_at, headings_above, section, to_markdown
from engine.extract.markdown.page_blocks import page_blocks


def blocks_of(body, content_type="text/html", **options):
    headers = {"content-type": f"{content_type}; charset=utf-8"}
    resource = Resource("https://a.test/docs/page", body.encode(), headers, **options)
    return page_blocks(resource, extract(resource))


def markdown(body, *more, **options):
    return to_markdown(blocks_of(body, *more, **options))


def rendered(text):
    return LexborHTMLParser(MarkdownIt("commonmark").enable("table").render(text))


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            '<nav>Menu</nav><h1>Tea <a href="#t">¶</a></h1><p>Hot\n <b>water</b>.<footer>Us</footer>',
            "# Tea\n\nHot **water**.",
        ),
        ('<p><a href="../a b#c">x</a> <a href="javascript:go()">y</a>', "[x](https://a.test/a%20b#c) y"),
        ('<base href="/v2/"><img src="i.png" alt="A pot"><img src="j.png">', "![A pot](https://a.test/v2/i.png)"),
        ('<a href="/p"><h2>Card</h2><p>Text</p></a>', "## [Card](https://a.test/p)\n\n[Text](https://a.test/p)"),
        ('<ol start="9"><li>a<ul><li>b</ul><li>c</ol><ul><li>d</ul>', "9. a\n   - b\n10. c\n\n- d"),
        ("<p>__init__ <code>\\x</code><i><code>ff</code></i>", "\\_\\_init\\_\\_ `\\xff`"),
        ("<p>[a]<span>(javascript:b)</span> [c]<span>: d</span> e[0]", "[a\\](javascript:b) [c\\]: d e[0]"),
        ('<p>New!<a href="/p">See it!</a>', "New\\![See it!](https://a.test/p)"),
        ("<blockquote><p>a<p>b</blockquote>", "> a\n>\n> b"),
        ("<dl><dt>size<dd>How <i>large</i>.</dl>", "**size**\n\nHow *large*."),
        ("<p>snake_case, 2 * 3 and 10<sup>3</sup>", "snake_case, 2 * 3 and 10 ^3"),
        ("<p>&lt;script&gt; [a](b) <code>&lt;b&gt; *x*</code>", "\\<script> [a\\](b) `<b> *x*`"),
        (
            '<div class="highlight-python"><div><pre>\nif a:\n\n    b</pre></div></div>',
            "```python\nif a:\n\n    b\n```",
        ),
        (
            '<pre><code class="language-sh"><div>a</div><div>  b<br></div><div><br></div>c</code></pre>',
            "```sh\na\n  b\n\nc\n```",
        ),
        (
            '<pre><span class="linenos">1</span>a\n<span class="line">2</span><button>Copy</button></pre>',
            "```\na\n2\n```",
        ),
        ('<table><tr><td class="linenos"><pre>1\n2</pre><td><pre>a\nb</pre></table>', "```\na\nb\n```"),
        ("<pre><code><span>get</span><span>Name</span>\n```</code></pre>", "````\ngetName\n```\n````"),
        ("<ol><li>Run:<pre>a\n  b</pre></ol>", "1. Run:\n\n   ```\n   a\n     b\n   ```"),
        (
            "<table><tr><th>a<th>b<tr><td><code>x|y</code><td><p>1<p>2</table>",
            "| a | b |\n| --- | --- |\n| `x\\|y` | 1 2 |",
        ),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<tr><td>c<td>d</table>",
            "|  |  |  |\n| --- | --- | --- |\n| a | b |  |\n|  | c | d |",
        ),
        ("<table><tr><td><h1>Layout</h1><td>Text</table>", "# Layout\n\nText"),
        (
            "<p>Shown<span data-nosnippet> unquoted</span><span hidden> unseen</span><!-- note --><p>as a whole",
            "Shown\n\nas a whole",
        ),
        ("<p>" + "<i><u>" * 1000 + "deep", "deep"),
    ],
    ids=lambda text: text[:30],
)
def test_html(html, expected):
    assert markdown(html) == expected


def test_the_sites_selectors_apply():
    html = "<p>outside<div id=text><p>kept<p class=note>dropped</div>"
    assert markdown(html, keep="#text", drop=".note") == "kept"


@pytest.mark.parametrize(
    ("content_type", "body", "expected"),
    [
        (
            "text/markdown",
            "---\ntitle: T\n---\n# A\n[b](c)\n```go\nx\n```",
            "# A\n\n[b](https://a.test/docs/c)\n\n```go\nx\n```",
        ),
        ("text/csv", "tea,minutes\nsencha,2\n", "| tea | minutes |\n| --- | --- |\n| sencha | 2 |"),
        ("text/plain", "# One\nline\n\nif a:\n    b\n", "\\# One line\n\n```\nif a:\n    b\n```"),
    ],
)
def test_other_formats(content_type, body, expected):
    assert markdown(body, content_type) == expected


@given(
    strategies.lists(strategies.sampled_from([*"a1 *_`\\<>[]()#-+.!&;|~=:", "amp", "http://b"]), max_size=12).map(
        "".join
    )
)
@settings(max_examples=150)
def test_text_stays_text(text):
    page = rendered(markdown(f"<p>{escape(text)}</p><table><tr><th>a<th>b<tr><td>c<td>{escape(text)}</table>"))
    assert [node.text() for node in page.css("p, td:last-child")] == [" ".join(text.split())] * (1 + bool(text.strip()))


def test_sections():
    blocks = blocks_of(
        "<h1>Tea</h1><section id=green><h2>Green</h2><p>Mild<h3 id=sencha>Sencha</h3>"
        "<dl><dt id=steep>steep()<dt>brew()<dd>Waits.<dt id=pour>pour()<dd>Pours.</dl><p>Enjoy</section>"
        "<h2><a name='黑'></a>Black</h2><p>Strong"
    )
    texts = [block.text for block in blocks]

    def read(fragment):
        return [block.text for block in section(blocks, fragment)]

    assert read("green") == texts[1:-2]
    assert read("steep") == ["steep()", "brew()", "Waits."]
    assert read("%E9%BB%91") == ["Black", "Strong"]
    assert section(blocks, "white") is None
    assert [fragment_at(blocks, texts.index(text)) for text in ("Tea", "Waits.", "Enjoy")] == [None, "steep", "sencha"]
    assert headings_above(blocks, texts.index("Enjoy")) == ["Tea", "Green", "Sencha"]


def test_rows_from_the_middle_of_a_table_get_its_header():
    rows = blocks_of("<table><thead><tr><td>a<td>b</thead><tr><td>1<td>2<tr><td>3<td>4</table>")
    assert to_markdown(rows[2:]) == "| a | b |\n| --- | --- |\n| 3 | 4 |"
