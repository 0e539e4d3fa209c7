"""`orbweave login`."""

import os
import shlex
import sys
import threading
from typing import Annotated, cast

import typer

from engine.config import Settings, load_settings
from engine.errors import BadInput, Unavailable, printable
from engine.operate import saved_sessions
from engine.operate import site_changes as operations
from engine.operate.chromium import first_line, launch_options, launch_problem
from engine.store.crawl import sites
from engine.store.database import Store
from engine.urls import origin_of


def command(name: Annotated[str, typer.Argument(metavar="SITE", help="The site's name.")]) -> None:
    """Sign in to a site in a browser. The session is saved for its crawls."""
    settings = load_settings()
    with Store(settings) as store:
        with store.read() as db:
            site = sites.named(db, name)
        quoted, options = shlex.quote(site.name), site.options
        if options.auth not in (None, "browser"):
            raise BadInput(
                f"{site.name} signs in by itself, with auth={options.auth}. "
                f"To use a browser instead: orbweave site set {quoted} --auth browser"
            )
        if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            raise Unavailable("There is no display to open a browser on. Run this on a desktop, or through ssh -X.")
        state = saved_sessions.own_part(_watch_sign_in(settings, options.login_url or options.url), site)
        if not any(state.values()):
            raise BadInput(f"{origin_of(options.url)} gave the browser no session, so nothing was saved.")
        if not options.auth:
            site = operations.change(store, site.name, {"auth": "browser"})
            print(printable(f"{site.name} now has auth=browser. Its pages are found by: {', '.join(site.groups)}."))
        path = saved_sessions.save(settings.home, site, state)
    print(printable(f"Saved the session in {path}. Crawl with: orbweave crawl {quoted}"))


def _watch_sign_in(settings: Settings, url: str) -> saved_sessions.State:
    """Open a window, and return what the browser holds once the person is done."""
    from playwright.sync_api import Error, sync_playwright

    options = launch_options(settings)
    with sync_playwright() as playwright:
        try:
            context = playwright.chromium.launch(headless=False, **options).new_context(no_viewport=True)
        except Error as error:
            raise Unavailable(f"{launch_problem(error)}. docs/javascript.md says how to get a browser.") from None
        try:
            page = context.new_page()
            page.goto(url, wait_until="commit")
            print("Sign in in the browser. When you see the site, press Enter here, or close the window.", flush=True)
            entered = _enter_key()
            while context.pages and not entered.wait(0.2):
                context.cookies()  # Playwright only hears of a closed window during a call
            return cast(saved_sessions.State, context.storage_state(indexed_db=True))
        except Error as error:
            raise Unavailable(f"Nothing was saved, since the browser failed: {first_line(error)}.") from None


def _enter_key() -> threading.Event:
    pressed = threading.Event()

    def listen() -> None:
        # sys.stdin has a lock, which would still be held at exit.
        if os.read(0, 1024):
            pressed.set()

    threading.Thread(target=listen, daemon=True).start()
    return pressed
