"""The application under ORBWEAVE_BASE_PATH."""

import re
from importlib.resources import files
from pathlib import Path

import pytest

from engine.config import load_settings
from engine.errors import BadInput
from tests.web.serving import PASSWORD

URL_ATTRIBUTES = ("href", "src", "action", "formaction", "ping", "data-source")


def test_no_template_or_script_writes_a_path_from_the_root():
    by_hand = re.compile(rf"""\b(?:{"|".join(URL_ATTRIBUTES)})=["']/|(?:fetch|sendBeacon)\(["'`]/""")
    sources = [path for path in Path(str(files("engine.web"))).rglob("*") if path.suffix in (".html", ".js")]
    assert sources
    assert [path.name for path in sources if by_hand.search(path.read_text())] == []


def test_every_link_redirect_and_cookie_stays_under_the_base_path(configured):
    browser = configured(base_path="/search/").visitor()
    asked = browser.get("/search/admin/why")
    assert asked.url.path == "/search/signin"
    fields = browser.form(asked, "main form") | {"name": "ada", "password": PASSWORD}
    assert browser.post("/search/signin", data=fields).url.path == "/search/admin/why"
    assert {cookie.path for cookie in browser.cookies.jar} == {"/search"}

    waiting, kinds = ["/search/?q=oolong"], set()
    while waiting:
        address = waiting.pop()
        if (kind := re.sub(r"\d+|[?#].*", "", address)) in kinds:
            continue
        kinds.add(kind)
        assert browser.get(address).status_code == 200, address
        page = browser.page(address)
        own = [(name, node.attrs[name] or "") for name in URL_ATTRIBUTES for node in page.css(f"[{name}^='/']")]
        assert [url for _, url in own if not url.startswith("/search/")] == [], address
        waiting += [url for name, url in own if name in ("href", "src")]
    assert {"/search/admin/sites/", "/search/snapshot/", "/search/static/page.css"} <= kinds

    assert "http://localhost/search/?q=" in browser.get("/search/opensearch.xml").text
    assert browser.get("/search/openapi.json").json()["servers"] == [{"url": "/search"}]
    assert "error" in browser.get("/search/api/search?limit=x").json()
    assert browser.get("/search?q=tea").url == "http://localhost/search/?q=tea"
    assert [browser.get(path).status_code for path in ("/", "/api/search", "/searching")] == [404, 404, 404]


def test_a_session_cookie_left_at_the_root_does_not_hide_ours(configured):
    session = configured().visitor("bo").cookies["orbweave_session"]
    headers = {"cookie": f"orbweave_session={session}; orbweave_session=old"}
    assert configured(base_path="/s").visitor().get("/s/api/search?q=zanzibar", headers=headers).json()["hits"]


@pytest.mark.parametrize(("given", "path"), [("/", ""), ("search", "/search"), ("/a/b/", "/a/b")])
def test_slashes_around_the_base_path_are_optional(tmp_path, given, path):
    assert load_settings({"ORBWEAVE_HOME": tmp_path, "ORBWEAVE_BASE_PATH": given}).base_path == path


@pytest.mark.parametrize("given", ["https://example.org/search", "/a b", "/a/../b", "/a?b"])
def test_a_base_path_that_is_no_path_is_refused(tmp_path, given):
    with pytest.raises(BadInput, match="base_path"):
        load_settings({"ORBWEAVE_HOME": tmp_path, "ORBWEAVE_BASE_PATH": given})
