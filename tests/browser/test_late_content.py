"""Text that comes on scrolling, on a click or in shadow roots, and an app whose host knows none of its routes."""

import pytest

from tests.support.installation import Installation
from tests.support.website import Reply, Website, redirect

pytestmark = pytest.mark.needs("chromium")

TALL = '<div style="height: 3000px"></div>'
SHELL = '<title>Atlas</title><div id="app"></div><script src="/app.js"></script>'
APP = """
const write = (parent, text) => parent.insertAdjacentHTML("beforeend", `<p>${text}</p>TALL`);
const routes = {
  "/": () => app.innerHTML = `<p onclick="location.href='/rivers'">Maps</p><a href="/feed">a</a><a href="/gone">b</a>
    <a href="/article">c</a> <a href="/modules">d</a> <a href="/blog">e</a> <a href="/pager">f</a>`,
  "/rivers": () => app.attachShadow({mode: "closed"}).innerHTML = "<p>The Danube flows east.</p>",
  "/modules": () => import("/latest.js").then(({ text }) => app.append(text)),
  "/feed": () => {
    let number = 0;
    app.style = "height: 400px; overflow: auto";
    write(app, "Latest entries");
    app.onscroll = async () => {
      if (app.scrollTop + 500 < app.scrollHeight || number === 3) return;
      history.replaceState(null, "", `/feed/${++number}`);
      write(app, await (await fetch(`/entry/${number}`)).text());
    };
  },
};
(routes[location.pathname] ?? (() => app.append("We have no map of that.")))();
""".replace("TALL", TALL)
ARTICLE = f"""<h1>Deserts</h1><p>{"Sand and more sand. " * 20}</p>{TALL}<p id="more"></p>{TALL}<script>
new IntersectionObserver(([entry]) => entry.isIntersecting && (more.textContent = "An oasis")).observe(more)</script>"""
BLOG = """<h1>Blog</h1><ul id="list"><li>The first post</ul><div id="more"><span>Load More</span> ↓</div>
<form method="post" action="/sent"><button onclick="fetch('/sent')">Load more</button></form>
<button onclick="fetch('/sent')">Load more credit</button><button onclick="location = '/' + 'sent'">See more</button>
<script>let number = 0; more.onclick = async () => {
  list.innerHTML += `<li><a href="/post/${++number}">${await (await fetch(`/entry/${number}`)).text()}</a>`;
  more.hidden = number === 3;
}</script>"""
PAGER = f"""<p id="list">A tundra. {"Moss and more moss. " * 9}</p><button id="more">Older posts</button>
<script>more.onclick = () => list.textContent = "A steppe. ".repeat(50)</script>"""
PAGES = {"/": SHELL, "/app.js": APP, "/article": ARTICLE, "/blog": BLOG, "/pager": PAGER, "/post/3": "A savanna"}
MODULES = {
    "/latest.js": redirect("/v2/main.js", 302),
    "/v2/main.js": 'export { text } from "./text.js";',
    "/v2/text.js": 'export const text = "A glacier";',
}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    entries = {f"/entry/{number}": word for number, word in enumerate(["fjord", "lagoon", "isthmus"], 1)}
    site = Website({**PAGES, **entries, **MODULES, "*": Reply(SHELL, 404)})
    orbweave = Installation(tmp_path_factory.mktemp("home"))
    orbweave.crawl(site)
    site.stop()
    return site, orbweave


@pytest.mark.parametrize(("word", "path"), [("danube", "/rivers"), ("oasis", "/article"), ("glacier", "/modules")])
def test_what_a_reader_comes_to_see_is_found(crawled, word, path):
    _, orbweave = crawled
    assert orbweave.paths(word) == [path]


def test_a_list_is_scrolled_or_loaded_to_its_end(crawled):
    _, orbweave = crawled
    assert set(orbweave.paths("isthmus")) == {"/feed", "/blog", "/post/3"}


def test_no_form_is_sent_and_no_other_button_is_pressed(crawled):
    site, _ = crawled
    assert "/sent" not in {seen.path for seen in site.requests}


def test_a_button_that_turns_the_page_leaves_its_first_text(crawled):
    _, orbweave = crawled
    assert orbweave.paths("tundra") == ["/pager"]


def test_a_route_that_the_app_does_not_know_is_not_found(crawled):
    site, orbweave = crawled
    assert orbweave.reasons(site, "/gone") == ["not_found"]
