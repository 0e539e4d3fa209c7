"""The embedded box on other sites, and the search page's scripts, in a Chromium with its back/forward cache on."""

import gzip
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from engine.web.assets import source
from tests.support.installation import Installation
from tests.web.browsing import PHONE, serious_violations
from tests.web.library import page as html
from tests.web.serving import serving

pytestmark = pytest.mark.needs("chromium")

LIGHT, DARK = "rgb(255, 255, 255)", "rgb(28, 30, 37)"


@pytest.fixture(scope="module")
def url(manuals, tmp_path_factory):
    with serving(
        Installation(shutil.copytree(manuals.home, tmp_path_factory.mktemp("box") / "home")), "--no-schedule"
    ) as server:
        yield server.url


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), ignore_default_args=["--disable-back-forward-cache"]
        )


@pytest.fixture
def host(tab, url, website):
    """Opens a page of another origin that has the box's script."""

    def open_host(body="", attributes="", **options):
        page = tab(**options)
        page.goto(website({"/": html("Host", f'{body}<script src="{url}/embed.js" {attributes} defer></script>')}).url)
        return page

    return open_host


def search(page, query):
    page.keyboard.press("Control+k")
    page.keyboard.insert_text(query)


def test_the_script_is_under_15_kb():
    assert len(gzip.compress(source("embed.js").encode())) < 15_000


def test_a_half_typed_name_opens_its_section_and_is_remembered(host, manuals):
    page = host()
    start = page.url
    search(page, "returns list")
    expect(page.get_by_role("group", name="Text types").locator(".section b")).to_have_count(2)
    expect(page.locator(".breadcrumb")).to_have_text(manuals.manual.url.split("/")[2] + " › v1")
    assert serious_violations(page) == []
    page.get_by_role("combobox").fill("str.spl")
    page.keyboard.press("Enter")
    page.wait_for_url(manuals.manual.at("/v1/strings#str.split"))
    page.goto(start)
    page.keyboard.press("Control+k")
    expect(page.get_by_role("option")).to_have_text(["str.split"])
    page.get_by_role("button", name="Clear recent searches").click()
    expect(page.get_by_role("option")).to_have_count(0)
    assert page.evaluate("localStorage.length") == 0


def test_attributes_narrow_the_search(host, manuals):
    page = host()
    for attribute, value, titles in [
        ("data-language", "de", ["Hoover"]),
        ("data-language", "page", ["Cleaning"]),
        ("data-folder", manuals.manual.at("/v1/"), ["Cleaning"]),
        ("data-version", "v9", []),
        ("data-field-author", "Bo | Ada", ["Cleaning"]),
        ("data-site", "blog", []),
    ]:
        page.evaluate("pair => document.querySelector('script').setAttribute(...pair)", [attribute, value])
        search(page, "vacuum")
        expect(page.get_by_role("status")).to_have_text("Results: 1" if titles else "Nothing matches.")
        expect(page.locator(".page b")).to_have_text(titles)
        page.get_by_role("combobox").fill("")
        page.evaluate("name => document.querySelector('script').removeAttribute(name)", attribute)


def test_it_takes_the_hosts_dark_mode_and_variables_and_nothing_else(host):
    style = """<style>* { color: red !important; font: italic 40px serif !important; letter-spacing: 9px !important }
        orbweave-search { display: none !important; opacity: 0 }
        :root { --orbweave-accent: rgb(0, 128, 0); --orbweave-font: monospace; --card: pink }
        body { background: white } body[data-scheme=slate] { background: oklch(20% 0.02 250) }</style>"""
    page = host(style, color_scheme="dark")
    search(page, "splinter")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_have_css("background-color", LIGHT)
    expect(page.locator("mark")).to_have_css("color", "rgb(0, 128, 0)")
    for name, value in {"font-family": "monospace", "font-style": "normal", "letter-spacing": "normal"}.items():
        expect(page.locator(".page b")).to_have_css(name, value)
    page.evaluate("document.body.dataset.scheme = 'slate'")
    expect(dialog).to_have_css("background-color", DARK)
    page.evaluate("document.querySelector('script').dataset.theme = 'light'")
    expect(dialog).to_have_css("background-color", LIGHT)


def test_the_host_hears_no_keys_and_only_a_click_outside_closes_it(host):
    listener = """<script>heard = []; for (const type of ["keydown", "keypress", "keyup", "input"])
        for (const capture of [true, false])
            document.addEventListener(type, (event) => heard.push(event.key), capture)</script>"""
    page = host(listener)
    page.get_by_role("button", name="Search").click()
    page.keyboard.press("Enter")
    page.keyboard.type("wood")
    expect(page.get_by_role("status")).to_have_text("Results: 1")  # so Enter in the empty box went nowhere
    field = page.get_by_role("combobox").bounding_box()
    page.mouse.move(field["x"] + 100, field["y"] + 20)
    page.mouse.down()
    page.mouse.move(5, field["y"] + 20)
    page.mouse.up()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.mouse.click(5, 5)
    expect(page.get_by_role("dialog")).to_be_hidden()
    page.get_by_role("button", name="Search").click()
    page.keyboard.press("Escape")
    page.keyboard.press("x")
    assert set(page.evaluate("heard")) == {"x"}


def test_it_survives_a_new_body_and_a_second_run_of_its_script(host, url):
    page = host()
    page.evaluate("document.body = document.createElement('body')")
    search(page, "wood")
    expect(page.get_by_role("status")).to_have_text("Results: 1")
    page.add_script_tag(url=f"{url}/embed.js")
    page.evaluate("document.body.innerHTML = '<button data-orbweave>Find</button>'")
    expect(page.get_by_role("button")).to_have_text(["Find"])
    page.get_by_role("button").click()
    expect(page.get_by_role("dialog")).to_have_count(1)


def test_inline_it_follows_its_element_and_is_not_clipped(host):
    sidebar = '<div id="find" style="width: 150px; overflow: hidden"></div>'
    page = host(f"<main>{sidebar}</main>", 'data-mount="#find" data-lang="zh"', viewport=PHONE)
    page.evaluate("html => document.querySelector('main').innerHTML = html", sidebar)
    page.locator("#find").get_by_role("combobox", name="搜索").fill("splinter")
    expect(page.get_by_role("option")).to_be_in_viewport(ratio=1)
    assert serious_violations(page) == []
    page.get_by_role("heading").click()
    expect(page.get_by_role("option")).to_be_hidden()


def test_old_hits_go_while_the_api_hangs(host):
    page = host()
    search(page, "wood")
    expect(page.get_by_role("option")).to_have_count(1)
    page.route("**/api/search?*", lambda route: None)
    page.keyboard.insert_text(" glue")
    expect(page.get_by_role("status")).to_have_text("Searching…")
    expect(page.get_by_role("option")).to_have_count(0)


def test_back_shows_the_query_of_the_restored_results(tab):
    page = tab()
    # Playwright can't look into a restored page, so the page itself tells what its box holds.
    page.add_init_script("""addEventListener("pageshow", (event) => event.persisted &&
        setTimeout(() => (location = `/preferences?restored=${document.querySelector("[name=q]").value}`)))""")
    page.goto("/?q=wood")
    page.get_by_role("combobox").fill("vacuum")
    page.keyboard.press("Enter")
    page.wait_for_url("/?q=vacuum")
    with page.expect_request("**/preferences?restored=*") as restored:
        page.evaluate("history.back()")
    assert restored.value.url.endswith("=wood")


def test_j_and_k_go_on_from_where_tab_left_the_focus(tab):
    page = tab()
    page.goto("/?q=note")
    titles = page.locator(".hit h2 a")
    for keys, place in (("j j Tab j", 2), ("Tab k", 1)):
        for key in keys.split():
            page.keyboard.press(key)
        expect(titles.nth(place)).to_be_focused()


def test_completion_keeps_to_the_filter(tab):
    page = tab()
    page.goto("/?site=blog")
    page.get_by_role("combobox").fill("spli")
    expect(page.get_by_role("option")).to_have_text(["splinter"])


def test_a_snapshots_table_keeps_its_words_whole_on_a_phone(tab):
    page = tab(viewport=PHONE)
    page.goto("/?q=reclaims")
    page.get_by_role("link", name="Snapshot").click()
    assert page.locator("td").first.bounding_box()["height"] < 45
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
