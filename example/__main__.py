"""Crawl a URL, or else the example site, and serve the search page."""

import argparse
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from engine.config import Settings, load_settings
from engine.errors import OrbweaveError, Unavailable, printable
from engine.operate.site_changes import remove
from engine.store.crawl import sites
from engine.store.database import Store
from engine.web.server import serve
from example.static import served

NAME = "orbweave-example"
SUGGESTIONS = {
    "bitter green tea": "ranked results, with snippets",
    "cheat sheet": "a page found by the words of a link to it",
    "darjeling": "a spelling mistake",
    "乌龙茶": "Chinese, in either script: try 烏龍茶 too",
}


def run(url: str | None, port: int) -> None:
    _check_port(port)
    settings = load_settings()
    with ExitStack() as stack:
        if url:
            _remove_leftover(settings)
            _crawl("--", url)
        else:
            url = stack.enter_context(_example_site(settings))
            _crawl(url, "--name", NAME)
            print(f"\nThe example site is at {url} for as long as this runs. Things to search for:")
            print(*(f"  {query}  ({shows})" for query, shows in SUGGESTIONS.items()), sep="\n")
            print("For a site of your own: make run URL=https://docs.example.org/")
        print("\nCtrl-C stops the server.", flush=True)
        serve(settings, "127.0.0.1", port)


def _crawl(*arguments: str) -> None:
    # In a session of its own it hears each Ctrl-C once, from us. Hearing it twice would cut its clean stop short.
    crawl = subprocess.Popen([sys.executable, "-m", "engine", "crawl", *arguments], start_new_session=True)
    stopped = False
    while crawl.returncode is None:
        try:
            crawl.wait()
        except KeyboardInterrupt:
            stopped = True
            crawl.send_signal(signal.SIGINT)
    if stopped:
        raise KeyboardInterrupt
    if crawl.returncode:
        sys.exit(crawl.returncode)


def _check_port(port: int) -> None:
    """Report a port that is in use before the crawl, and not after it."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise Unavailable(f"Can't serve on port {port}: {error}. Choose another, as in: make run PORT=8081") from None


@contextmanager
def _example_site(settings: Settings) -> Iterator[str]:
    """Serve the example. It stays in the results only as long as its links work."""
    with Store(settings) as store, _example_lock(store) as ours, served(Path(__file__).parent / "site") as url:
        if not ours:
            raise Unavailable("The example is already running. Stop it first.")
        try:
            _remove_example(store)
            yield url
        finally:
            _remove_example(store)


def _remove_leftover(settings: Settings) -> None:
    """Remove the example site that a killed run left in the results."""
    with Store(settings) as store, _example_lock(store) as ours:
        if ours:
            _remove_example(store)


@contextmanager
def _example_lock(store: Store) -> Iterator[bool]:
    """Whether no other process is showing the example."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(store.settings.home / "example.lock", timeout=0))
        except Timeout:
            yield False
        else:
            yield True


def _remove_example(store: Store) -> None:
    with store.read() as db:
        known = sites.find(db, NAME)
    if known:
        remove(store, NAME)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m example", description=__doc__)
    parser.add_argument("url", nargs="?", help="the start page of a site")
    parser.add_argument("--port", type=int, default=8080, help="the search page's port (default: 8080)")
    given = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        run(given.url, given.port)
    except OrbweaveError as error:
        sys.exit(f"orbweave: {printable(str(error))}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
