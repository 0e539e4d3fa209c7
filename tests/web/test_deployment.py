"""The server as it is deployed: behind the manual's nginx, under a path, on PostgreSQL, OpenSearch and scrapyd."""

import re
import shutil
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.servers import Scrapyd, Server, free_port
from engine.store.crawl import runs
from tests.support.installation import PROJECT
from tests.web import library
from tests.web.serving import PASSWORD, serving

HOST = "docs.example.org"
PATIENCE_MS = 180_000


def start_nginx(folder, upstream):
    """nginx with the configuration in docs/web.md, in which only the ports and the folder are replaced."""
    [site] = re.findall(r"```nginx\n(.*?)```", (PROJECT / "docs/web.md").read_text("utf-8"), re.DOTALL)
    port = free_port()
    replacements = {"listen 80": f"listen 127.0.0.1:{port}", "http://127.0.0.1:8080": upstream, "/var/www/docs": folder}
    for written, ours in replacements.items():
        assert written in site
        site = site.replace(written, str(ours))
    scratch = " ".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    folder.mkdir()
    (folder / "index.html").write_text(library.page("Manual", '<script src="/search/embed.js" defer></script>'))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ access_log off; {scratch} {site} }}"
    )
    nginx = Server(folder, ["nginx", "-p", folder, "-e", "stderr", "-c", folder / "nginx.conf"], {})
    nginx.port = port
    return nginx


@pytest.fixture
def deployment(orbweave, postgres, cluster, tmp_path):
    """The server, with the `origin` that readers know it by, and its scrapyd `node`."""
    orbweave.variables |= postgres | cluster | {"ORBWEAVE_EMBEDDING_MODEL": "off"}
    with ExitStack() as stack:
        node = Scrapyd(tmp_path / "node", orbweave.variables, (PROJECT / "deploy/scrapyd.conf").read_text())
        stack.callback(node.stop)
        orbweave.variables |= {
            "ORBWEAVE_SCRAPYD_URL": node.url,
            "ORBWEAVE_BASE_PATH": "/search",
            "ORBWEAVE_ALLOWED_HOSTS": HOST,
            "ORBWEAVE_TRUSTED_PROXIES": "127.0.0.1",
        }
        server = stack.enter_context(serving(orbweave))
        nginx = start_nginx(tmp_path / "nginx", server.url.removesuffix("/search"))
        stack.callback(nginx.stop)
        nginx.wait_until(lambda: httpx.get(f"http://127.0.0.1:{nginx.port}/search/robots.txt").is_success)
        server.origin, server.node = f"http://{HOST}:{nginx.port}", node
        yield server


@pytest.fixture
def new_browser(deployment):
    """Opens a browser that knows no host but ours. Every request of its pages must succeed."""
    troubles = []
    with sync_playwright() as playwright:
        resolver = f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND"
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=[resolver])

        def open_page():
            page = chromium.new_page(base_url=deployment.origin)
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", lambda error: troubles.append(error))
            page.on("response", lambda response: response.status < 400 or troubles.append(response.url))
            return page

        yield open_page
    assert [trouble for trouble in troubles if trouble != f"{deployment.origin}/favicon.ico"] == []


@pytest.mark.needs("nginx", "chromium")
def test_an_operator_a_member_and_a_reader(deployment, new_browser, orbweave, website):
    expect.set_options(timeout=PATIENCE_MS)
    ada = new_browser()
    ada.goto(deployment.hint.split()[-1].replace(deployment.url, "/search"))
    ada.locator("#name").fill("ada")
    ada.locator("#password").fill(PASSWORD)
    ada.keyboard.press("Enter")
    for name, pages, groups in (("garden", library.GARDEN, ""), ("vault", library.VAULT, "board")):
        ada.get_by_label("Add a site by its start URL").fill(website(pages).url)
        ada.get_by_text("Options").click()
        ada.get_by_label("Site name").fill(name)
        ada.get_by_label("Groups that may find it").fill(groups)
        ada.get_by_role("button", name="Add and crawl").click()
        expect(ada.locator("h1")).to_have_text(name)
        ada.get_by_role("link", name="Sites", exact=True).click()
    expect(ada.locator(".sites .state .good")).to_have_text(["Finished"] * 2)
    expect(ada.locator(".sites .size").first).to_contain_text("Next crawl in")
    assert len(deployment.node.jobs("running", "finished")) >= 2
    with orbweave.store() as store, store.read() as db:
        assert len(runs.history(db)) == 2  # the server's scheduler started neither a second time
    assert {cookie["path"] for cookie in ada.context.cookies()} == {"/search"}

    ada.get_by_role("link", name="Users").click()
    ada.locator("#name").fill("bo")
    ada.locator("#groups").fill("board")
    ada.get_by_role("button", name="Add the user").dblclick()
    bo = new_browser()
    bo.goto(ada.locator("#new-link").input_value())
    bo.locator("#password").fill(PASSWORD)
    bo.keyboard.press("Enter")
    expect(bo.locator(".parameters")).to_contain_text("vault")
    bo.goto("/search/?q=zanzibar")
    expect(bo.get_by_role("link", name="Zanzibar tea merger")).to_be_visible()
    bo.get_by_role("button", name="Sign out").click()
    expect(bo.get_by_role("link", name="Sign in")).to_be_visible()

    reader = bo
    reader.goto("/search/?q=zanzibar")
    expect(reader.locator(".nothing")).to_be_visible()
    reader.get_by_role("combobox").fill("ool")
    reader.get_by_role("option", name="Oolong tea").first.click()
    reader.get_by_role("link", name="Snapshot").first.click()
    expect(reader.locator("main")).to_contain_text("rolled, then roasted")
    reader.goto("/")
    reader.keyboard.press("Control+k")
    reader.keyboard.insert_text("gyokuro")
    expect(reader.get_by_role("option").first).to_contain_text("Gyokuro tea")
