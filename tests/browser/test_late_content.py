"""Text that comes on scrolling or stands in shadow roots, and an app whose host knows none of its routes."""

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
    <a href="/article">c</a> <a href="/modules">d</a>`,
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
MODULES = {
    "/latest.js": redirect("/v2/main.js", 302),
    "/v2/main.js": 'export { text } from "./text.js";',
    "/v2/text.js": 'export const text = "A glacier";',
}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    entries = {f"/entry/{number}": word for number, word in enumerate(["fjord", "lagoon", "isthmus"], 1)}
    site = Website({"/": SHELL, "/app.js": APP, "/article": ARTICLE, **entries, **MODULES, "*": Reply(SHELL, 404)})
    orbweave = Installation(tmp_path_factory.mktemp("home"))
    orbweave.crawl(site)
    site.stop()
    return site, orbweave


@pytest.mark.parametrize(
    ("word", "path"), [("danube", "/rivers"), ("isthmus", "/feed"), ("oasis", "/article"), ("glacier", "/modules")]
)
def test_what_a_reader_comes_to_see_is_found(crawled, word, path):
    _, orbweave = crawled
    assert orbweave.paths(word) == [path]


def test_a_route_that_the_app_does_not_know_is_not_found(crawled):
    site, orbweave = crawled
    assert orbweave.reasons(site, "/gone") == ["not_found"]
