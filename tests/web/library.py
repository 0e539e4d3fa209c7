"""Three small sites: a public one, a protected one, and one that is full of markup."""

from html import escape
from io import BytesIO
from urllib.parse import quote

from PIL import Image

from tests.support.website import Reply

MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>\"'{{ 7*7 }}"
MARKUP_PATH = "/" + quote(MARKUP, safe="") + ".html"
TEAS = ("assam", "ceylon", "darjeeling", "genmaicha", "gyokuro", "keemun", "matcha", "nilgiri", "sencha", "yunnan")
ESSAY = " ".join(f"Step {n} of the ceremony turns bowl {n * 7} by {n * 13} degrees." for n in range(40))


def page(title, body, head="", language="en"):
    return f'<!doctype html><html lang="{language}"><title>{title}</title>{head}<h1>{title}</h1>{body}'


def picture():
    Image.new("RGB", (300, 200), "teal").save(data := BytesIO(), "PNG")
    return data.getvalue()


def linked(title, pages):
    return {"/": page(title, "".join(f'<p><a href="{path}">more</a>' for path in pages)), **pages}


GARDEN = linked(
    "Garden",
    {
        "/oolong": page(
            "Oolong tea",
            '<p>Oolong is rolled, then roasted. <a href="sencha#brewing">Compare</a> <a href="#end">On</a></p>'
            '<img src="/teapot.png" alt="A teapot"><h2 id="end">Storing</h2><p>Keep the oolong dry.</p>',
        ),
        **{f"/{tea}": page(f"{tea.title()} tea", f"<p>{tea} leaves steep for {len(tea)} minutes.</p>") for tea in TEAS},
        "/zh": page("乌龙茶 tea", "<p>乌龙茶是半发酵的茶叶，需要用沸水冲泡，香气可以持续很久。</p>", language="zh-CN"),
        "/ceremony": page("The ceremony", f"<p>{ESSAY}</p>"),
        "/ceremony-print": page("The ceremony", f"<p>{ESSAY} Printed.</p>"),
        "/unarchived": page("Rooibos", "<p>Rooibos is red.</p>", '<meta name="robots" content="noarchive">'),
        "/unquoted": page("Mate", "<p>Mate comes in a calabash.</p>", '<meta name="robots" content="nosnippet">'),
        "/notes.txt": "Kettle notes\n\nDescale the kettle <b>monthly</b>.\n",
        "/teapot.png": picture(),
        "/gone": Reply("", 404),
    },
)

VAULT = linked(
    "Vault",
    {
        "/plan": page("Zanzibar tea merger", '<p>The zanzibar offer is secret.</p><img src="/map.png" alt="Zanzibar">'),
        "/map.png": picture(),
    },
)


def notes(site):
    """Seven pages that match the word `note` equally well."""
    return {f"/{site}{n}": page(f"Note {site}{n}", f"<p>{site}{n}a {site}{n}b {site}{n}c</p>") for n in range(7)}


MANUAL = linked(
    "Manual",
    {
        "/v1/strings": page(
            "Text types",
            '<h2 id="str.join">str.join</h2><p>Joins texts, and undoes str.splitlines.</p>'
            '<h2 id="str.split">str.split</h2><p>Splits a text at each delimiter, and returns a list.</p>'
            '<dl><dt id="str.splitlines">str.splitlines(ends)<dd>Returns a list of the lines.</dl>',
        ),
        "/v1/cleaning": page(
            "Cleaning",
            f"<p>Rows pile up.</p><p>{ESSAY}</p><p>A vacuum reclaims dead rows. Then analyze, and rebuild.</p>"
            f"<table><tr>{'<td>autocommit' * 12}</table>",
            '<meta name="author" content="Ada">',
        ),
        "/hoover": page("Hoover", "<p>Ein vacuum ist ein leerer Raum, in dem sich nichts befindet.</p>", language="de"),
        "/unquoted": page(
            "Mate", '<p>Hot.<h2 id="cup">Cup</h2><p>A calabash.', '<meta name="robots" content="nosnippet">'
        ),
        "/gallery": page(
            "Gallery", "".join(f'<img src="/{name}" alt="A drawing">' for name in ("a.png", "b.svg", "late.png"))
        ),
        **notes("manual"),
    },
) | {
    "/a.png": picture(),
    "/b.svg": '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle cx="4" cy="4" r="4"/></svg>',
    "/late.png": picture(),
}

BLOG = linked("Blog", {"/wood": page("Wood", "<p>A splinter hurts.</p>"), **notes("blog")})

HOSTILE = linked(
    escape(MARKUP),
    {
        MARKUP_PATH: page(
            f"Payload {escape(MARKUP)}", f'<p>payload {escape(MARKUP)} <a href="/lost">{escape(MARKUP)}</a>'
        ),
        "/active": page(
            "Active",
            """<p onclick="alert(3)" style="background: url(/loaded)">trapdoor</p>
            <script>fetch("/loaded")</script><iframe src="/loaded"></iframe><object data="/loaded"></object>
            <style>@import "/loaded";</style><link rel="stylesheet" href="/loaded"><video poster="/loaded"></video>
            <a href="javascript:alert(4)" ping="/loaded">Run</a><svg onload="alert(5)"><image href="/loaded"/></svg>
            <form action="/signin"><input name="password"></form><a id='x">trapdoor<img src=/loaded>'>Odd</a>
            <noscript><meta name="x" content="y"><p>Fallback</p></noscript>""",
        ),
    },
)
