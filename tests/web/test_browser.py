"""The pages in a real Chromium, against `orbweave serve`."""

import re
import shutil
import threading
import time

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.installation import Installation
from tests.web import library
from tests.web.browsing import PHONE, serious_violations
from tests.web.serving import PASSWORD, serving

pytestmark = pytest.mark.needs("chromium")


@pytest.fixture(scope="module")
def installation(crawled, tmp_path_factory):
    return Installation(shutil.copytree(crawled.home, tmp_path_factory.mktemp("browser") / "home"))


@pytest.fixture(scope="module")
def url(installation):
    with serving(installation) as server:
        yield server.url


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def sign_in(page, name):
    page.locator("#name").fill(name)
    page.locator("#password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator(".user")).to_have_text(name)


def stored_click(installation, query, quick_return):
    """Whether such a click reaches the store, which takes a moment."""
    with installation.store() as store:
        for _ in range(300):
            with store.read() as db:
                if (query, quick_return) in db.exec_driver_sql("SELECT query, quick_return FROM clicks").all():
                    return True
            time.sleep(0.1)
    return False


def test_searching_by_keyboard_with_completion_and_a_quick_return(tab, installation, crawled):
    page = tab()
    page.goto("/")
    page.get_by_role("combobox").fill("ool")
    expect(page.get_by_role("option").first).to_have_text("Oolong tea")
    page.keyboard.press("ArrowDown")
    assert serious_violations(page) == []
    page.keyboard.press("Enter")
    page.wait_for_url("/?q=Oolong+tea")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.wait_for_url(crawled.garden.at("/oolong"))
    page.go_back()
    assert stored_click(installation, "oolong tea", quick_return=True)


def test_refining_on_a_phone_without_scripts(tab, installation):
    page = tab(java_script_enabled=False, viewport=PHONE)
    page.goto("/")
    page.get_by_role("searchbox").fill("tea")
    page.keyboard.press("Enter")
    page.locator("summary", has_text="Refine").click()
    page.get_by_role("link", name="简体中文").click()
    expect(page).to_have_url("/?q=tea&language=zh-Hans")
    expect(page.locator(".hit h2")).to_have_text(["乌龙茶 tea"])
    page.locator(".hit h2 a").click()
    assert stored_click(installation, "tea", quick_return=False)


def test_a_snapshot_runs_nothing_loads_nothing_and_has_no_cookies(tab):
    page = tab()
    page.goto("/?q=trapdoor")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.get_by_role("link", name="Snapshot").click()
    expect(page.locator("mark")).to_have_text(["trapdoor"])
    expect(page.locator("mark")).to_have_css("background-color", "rgb(253, 240, 184)")
    expect(page.locator("header")).to_contain_text(re.compile(r"Snapshot of \d+ \w+ \d{4}"))
    page.get_by_text("Run").click()
    assert page.locator("main").inner_text().split() == ["Active", "trapdoor", "Run", "Odd", "Fallback"]
    assert page.locator("main :is([href], [src], [style], [onclick], script, form, input)").count() == 0
    assert [url for url in requests if "/static/icon.svg" not in url] == [page.url]
    assert (
        page.evaluate("() => { try { return document.cookie } catch (error) { return error.name } }") == "SecurityError"
    )
    page.get_by_role("link", name="Back to search").click()
    expect(page.get_by_role("combobox")).to_have_value("trapdoor")


def test_signing_in_shows_the_groups_pages(tab):
    page = tab()
    page.goto("/?q=zanzibar")
    expect(page.locator(".hit")).to_have_count(0)
    page.get_by_role("link", name="Sign in").click()
    sign_in(page, "bo")
    expect(page.get_by_role("link", name="Zanzibar tea merger")).to_be_visible()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    page.go_back()
    expect(page.locator(".nothing")).to_be_visible()


def test_the_embedded_box_on_another_origin(tab, url, website, installation, crawled):
    blog = website({"/": library.page("Blog", f'<script src="{url}/embed.js" defer></script>')})
    page = tab()
    page.goto("/signin")
    sign_in(page, "bo")
    page.goto(blog.url)
    page.keyboard.press("Control+k")
    page.keyboard.insert_text("zanzibar")
    expect(page.get_by_role("status")).to_have_text("Nothing matches.")
    page.get_by_role("combobox").fill("payload")
    expect(page.locator(".page b")).to_have_text(f"Payload {library.MARKUP}")
    assert serious_violations(page) == []
    page.get_by_role("combobox").fill("gyo")
    page.keyboard.press("Enter")
    page.wait_for_url(crawled.garden.at("/gyokuro"))
    assert stored_click(installation, "gyokuro", quick_return=False)


def test_a_site_full_of_markup_shows_as_text(tab):
    page = tab()
    page.goto("/?q=payload")
    for part in ("h2", ".site", ".snippet"):
        expect(page.locator(f".hit {part}")).to_contain_text(library.MARKUP)
    page.get_by_role("combobox").fill("pay")
    expect(page.get_by_role("option").first).to_contain_text("<img src=x")


def test_adding_stopping_and_resuming_a_crawl_from_the_console(tab, website):
    let_go = threading.Event()

    def slow(request):
        let_go.wait(2)
        return library.page(f"Comet {request.path}", f"<p>A comet named {request.path}</p>")

    site = website(library.linked("Sky", {f"/{number}": slow for number in range(200)}))
    page = tab()
    page.goto("/admin")
    sign_in(page, "ada")
    page.get_by_label("Add a site by its start URL").fill(site.url)
    page.get_by_role("button", name="Add and crawl").click()
    state = page.locator(".heading [role=status]")
    expect(state).to_have_text("Crawling")
    page.get_by_role("button", name="Stop").click()
    expect(state).to_have_text("Stopped")
    let_go.set()
    page.get_by_role("button", name="Resume").click()
    expect(state).to_have_text("Finished")
    expect(page.locator(".figures dd").first).to_have_text("201")
    expect(page.get_by_role("img", name=re.compile("Pages: from .* to 201"))).to_be_visible()
    page.get_by_role("link", name="Browse its pages").click()
    expect(page.locator(".hit")).to_have_count(10)


@pytest.mark.parametrize(
    "looks", [{"color_scheme": "light"}, {"color_scheme": "dark", "locale": "zh-CN", "viewport": PHONE}], ids=str
)
def test_every_page_is_accessible_and_fits_the_screen(tab, crawled, looks):
    page = tab(**looks, bypass_csp=True)  # or axe could not run in a snapshot
    page.goto("/signin")
    assert serious_violations(page) == []
    sign_in(page, "ada")
    snapshot = f"/snapshot/{page.request.get('/api/search?q=oolong').json()['hits'][0]['id']}?q=oolong"
    searching = ["/", "/?q=tea&site=garden", "/?q=payload", "/?filetype=image", "/?q=xyzzy", snapshot]
    console = ["", "/sites/3", "/ranking?q=tea", "/queries", "/reports", f"/why?url={crawled.garden.at('/gone')}"]
    console += ["/sites/2", "/users", "/users/2"]
    for path in [*searching, "/preferences", "/account", "/api", "/missing", *(f"/admin{rest}" for rest in console)]:
        page.goto(path)
        assert serious_violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], path
