"""One page in the browser: when its scripts are done, and how long they may take."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Coroutine
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from crawler.rendering.request_routing import Relay

if TYPE_CHECKING:
    from playwright.async_api import Page
    from scrapy import Request

LOOK_EVERY = 0.1
QUIET_SECONDS = 0.3  # with no request, no timer and no change of text
RESTLESS_SECONDS = 4.0  # after the last request, for a page that keeps changing or is still empty
_UNFINISHED = re.compile(r"^$|\bloading\W*$|\bloading(\.\.\.|…)|加[载載]中|正在加载|載入中", re.IGNORECASE)


class RenderFailed(Exception):
    """Says why, as the end of a sentence."""


class Tab:
    def __init__(self, relay: Relay, longest: int) -> None:
        self.relay, self._longest = relay, longest
        self.markup: str | None = None
        self.url = relay.url  # where its router has moved to

    @property
    def finished(self) -> bool:
        return self.markup is not None or self.relay.left_for is not None

    async def prepare(self, page: Page, _request: Request) -> None:
        await page.add_init_script(_page_script())
        # The route that is added last wins, so scrapy-playwright's own, which lets requests through, never runs.
        await page.route("**", self.relay.answer)

    async def watch(self, loading: Coroutine[Any, Any, Any]) -> None:
        """Stop a page that makes no progress. Waiting for a polite turn at its host is not held against it."""
        task = asyncio.create_task(loading)
        try:
            while not task.done() and not self.finished:
                if self.relay.courier.closed:
                    raise RenderFailed("its host was given up")
                if self.relay.stalled_for > self.relay.patience + RESTLESS_SECONDS:
                    raise RenderFailed(f"its scripts did not end within {self.relay.patience:.0f} seconds")
                await asyncio.wait([task], timeout=LOOK_EVERY)
            if task.done():
                task.result()
        finally:
            task.cancel()
            self.relay.hang_up()

    async def read(self, page: Page) -> None:
        await self._settle(page)
        markup = await page.evaluate("values => __orbweave.markup(...values)", [self.relay.url, self._longest])
        if not isinstance(markup, str):
            raise RenderFailed(f"it grew to more than {self._longest:,} characters")
        self.markup, self.url = markup, page.url

    async def _settle(self, page: Page) -> None:
        last, advanced_at, quiet, idle = None, 0.0, 0.0, 0.0
        while self.relay.stalled_for < self.relay.patience:
            began = time.monotonic()
            await asyncio.sleep(LOOK_EVERY)
            progress = None if self.relay.pending else await _progress(page)
            # While the machine held this look up, it held up the page's scripts too.
            elapsed = min(time.monotonic() - began, 2 * LOOK_EVERY)
            if progress is None or self.relay.pending or advanced_at != self.relay.advanced_at:
                advanced_at, quiet, idle = self.relay.advanced_at, 0.0, 0.0
                continue
            progress["requests"] = self.relay.answered
            still = progress == last and not progress["busy"] and not _UNFINISHED.search(progress["beginning"])
            last, quiet, idle = progress, quiet + elapsed if still else 0.0, idle + elapsed
            if quiet >= QUIET_SECONDS or idle > RESTLESS_SECONDS:
                return
        self.relay.give_up_waiting()


async def _progress(page: Page) -> dict[str, Any]:
    try:
        return dict(await page.evaluate("__orbweave.progress()"))
    except Exception as error:
        if "context was destroyed" not in str(error):
            raise
        return {"busy": True}  # it is reloading


@cache
def _page_script() -> str:
    return files(__package__).joinpath("page.js").read_text(encoding="utf-8")
