"""`orbweave login`, with a Chromium that shows no window and a provider that asks no questions."""

import shutil
import stat
import subprocess
import threading

import pytest

from tests.logins.portal import files_holding, register
from tests.support.website import Reply, redirect

APP = """<div id="app"></div><script>
fetch("/api", {headers: {"X-Token": localStorage.token}}).then((answer) => answer.text())
  .then((text) => { app.innerHTML = text; });
</script>"""
HOME = """<h1>Intranet</h1><a href="/minutes">a</a> <a href="/app">b</a>
<script>localStorage.token = ["kept", "by", "script"].join("-"); fetch("/arrived")</script>"""


@pytest.fixture
def desktop(orbweave, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\nexec {shutil.which("chromium")} --headless "$@"\n')
    browser.chmod(0o755)
    orbweave.variables |= {"ORBWEAVE_BROWSER": str(browser), "DISPLAY": "unused"}
    return orbweave


@pytest.mark.needs("chromium")
def test_a_saved_session_serves_crawls_until_it_lapses(website, desktop):
    cookies, arrived = {"sid=own-session"}, threading.Event()
    pages = {"/": HOME, "/minutes": "<p>The merger is off.</p>", "/app": APP}

    def intranet(seen):
        if seen.path == "/callback":
            return redirect("/", 302, **{"Set-Cookie": "sid=own-session; HttpOnly"})
        if seen.headers["Cookie"] not in cookies:
            return redirect(provider.at("/start"), 302)
        if seen.path == "/api":
            return "Salaries rise." if seen.headers["X-Token"] == "kept-by-script" else Reply("No token", 401)
        return arrived.set() if seen.path == "/arrived" else pages.get(seen.path)

    site = website({"*": intranet})
    back = redirect(site.at("/callback"), 302, **{"Set-Cookie": "sid=provider-session"})
    provider = website({"/start": back}, host="localhost")
    register(desktop, intranet={"url": site.url})

    login = desktop.start("orbweave", "login", "intranet", stdin=subprocess.PIPE)
    assert arrived.wait(120)
    assert "now has auth=browser" in desktop.finish(login, stdin="\n").stdout
    desktop.crawl(name="intranet")
    assert (desktop.paths("merger"), desktop.paths("salaries")) == (["/minutes"], ["/app"])
    (saved,) = files_holding(desktop.home, "own-session")
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    assert files_holding(desktop.home, "provider-session") == []

    cookies.clear()
    assert "its saved session has lapsed" in desktop.crawl(name="intranet", ok=False).stderr
    assert len(desktop.paths()) == 3

    desktop.run("site", "remove", "intranet")
    assert not saved.exists()


def test_login_says_when_there_is_no_display(orbweave):
    register(orbweave, intranet={"url": "http://127.0.0.1/", "auth": "browser"})
    orbweave.variables |= {"DISPLAY": "", "WAYLAND_DISPLAY": ""}
    assert "There is no display" in orbweave.run("login", "intranet", ok=False).stderr
