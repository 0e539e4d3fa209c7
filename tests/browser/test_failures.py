"""A missing browser, a hung page, a crash and a kill."""

import os
import signal
import threading
from contextlib import suppress
from pathlib import Path

import pytest

from benchmarks.servers import wait_until
from engine.model import Reason
from engine.operate.chromium import launch_options
from tests.logins.portal import register


def shell(script):
    return f'<title>App</title><div id="app"></div><script>{script}</script>'


def browsers(orbweave):
    """The command lines, by process id, of the Chromium whose profile is in this test's own folder."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"--user-data-dir={orbweave.variables['TMPDIR']}/" in (command := (folder / "cmdline").read_text()):
                found[int(folder.name)] = command
    return found


@pytest.fixture
def orbweave(orbweave, tmp_path_factory):
    orbweave.variables["TMPDIR"] = str(tmp_path_factory.mktemp("t"))
    return orbweave


def test_ordinary_pages_never_import_playwright(website, orbweave):
    scripted = "<h1>Tides</h1><p>High water is at noon.</p><script>document.title = 'Tides'</script>"
    register(
        orbweave,
        plain={"url": website({"/": scripted}).url},
        never={"url": website({"/": shell("")}).url, "render": "never"},
    )
    orbweave.variables["PYTHONPROFILEIMPORTTIME"] = "1"
    imports = orbweave.crawl().stderr
    assert "crawler.rendering.renderer" in imports
    assert "playwright" not in imports


@pytest.mark.needs("chromium")
def test_without_a_browser_the_crawl_goes_on_and_the_next_one_catches_up(website, orbweave, tmp_path):
    site = website({"/": '<a href="/app">timetable</a>', "/app": shell("app.append('catamaran')")})
    orbweave.variables |= {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path)}
    summary = orbweave.run("crawl", site.url).stdout
    assert "Install Chromium" in summary and site.at("/app") in summary
    assert orbweave.why(site.at("/app")).reason == Reason.NEEDS_BROWSER
    assert "/app" in orbweave.paths("timetable")

    del orbweave.variables["PATH"]
    site.pages["/"] += "<p>The harbour office.</p><script>document.body.append('postscript')</script>"
    orbweave.crawl(site, render="always")
    assert (orbweave.paths("catamaran"), orbweave.paths("postscript")) == (["/app"], ["/"])


@pytest.mark.needs("chromium")
def test_a_crash_and_a_hung_page_cost_no_other_page(website, orbweave):
    crashed = threading.Event()

    def crash(seen):
        if not crashed.is_set():
            crashed.set()
            # A child that it has only just forked has the same command line, and may be gone already.
            for pid in [pid for pid, command in browsers(orbweave).items() if "--type=" not in command]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        return "survivor"

    site = website(
        {
            "/": '<a href="/hung">a</a> <a href="/crash">b</a>',
            "/hung": shell("while (true);"),
            "/crash": shell("fetch('/data').then((answer) => answer.text()).then((text) => app.append(text))"),
            "/data": crash,
        }
    )
    orbweave.crawl(site, "-s", "DOWNLOAD_TIMEOUT=6")
    assert orbweave.paths("survivor") == ["/crash"]
    answer = orbweave.why(site.at("/hung"))
    assert answer.reason == Reason.RENDER_FAILED and "did not end" in answer.message
    wait_until(lambda: not browsers(orbweave))


@pytest.mark.needs("chromium")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_crawl_leaves_no_browser_behind(website, orbweave, number):
    rendering = threading.Event()
    spinning = "const ask = new XMLHttpRequest(); ask.open('GET', '/begun', false); ask.send(); while (true);"
    site = website({"/": shell(spinning), "/begun": lambda seen: rendering.set()})
    crawl = orbweave.start_crawl(site)
    assert rendering.wait(120) and browsers(orbweave)
    crawl.send_signal(number)
    orbweave.finish(crawl, ok=None)
    wait_until(lambda: not browsers(orbweave))


@pytest.mark.parametrize(("user_id", "sandboxed"), [(0, False), (1000, True)])
def test_only_root_goes_without_the_sandbox(monkeypatch, orbweave, user_id, sandboxed):
    monkeypatch.setattr(os, "geteuid", lambda: user_id)
    assert launch_options(orbweave.settings)["chromium_sandbox"] == sandboxed
