"""Waits until a page's scripts are done, scrolls it to its end, presses "Load more", and reads its markup."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Coroutine
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from crawler.rendering.request_routing import RequestRouter
from engine.extract.load_more import PRESSED

if TYPE_CHECKING:
    from playwright.async_api import Page
    from scrapy import Request

LOOK_EVERY = 0.1
QUIET_SECONDS = 0.3  # with no request, no timer and no change of text
RESTLESS_SECONDS = 4.0  # after the last request, for a page that keeps changing or is still empty
MOST_SCROLLS = 45  # to the end of a page that keeps growing
MOST_PRESSES = 200
_UNFINISHED = re.compile(r"^$|\bloading\W*$|\bloading(\.\.\.|…)|加[载載]中|正在加载|載入中", re.IGNORECASE)


class RenderFailed(Exception):
    """Rendering failed. The message is a clause that gives the cause, such as "its host was given up"."""


class Tab:
    def __init__(self, router: RequestRouter, longest: int) -> None:
        self.router, self._longest = router, longest
        self.markup: str | None = None
        self.url = router.url  # where its router has moved to
        self.omissions: list[str] = []

    @property
    def finished(self) -> bool:
        return self.markup is not None or self.router.navigated_to is not None

    async def prepare(self, page: Page, _request: Request) -> None:
        await page.add_init_script(_page_script())
        # The route that is added last wins, so scrapy-playwright's own, which lets requests through, never runs.
        await page.route("**", self.router.answer)

    async def watch(self, loading: Coroutine[Any, Any, Any]) -> None:
        """Load the page, and raise RenderFailed if it stops making progress. Politeness delays don't count as that."""
        task = asyncio.create_task(loading)
        try:
            while not task.done() and not self.finished:
                if self.router.subrequests.closed:
                    raise RenderFailed("its host was given up")
                if self.router.stalled_for > self.router.patience + RESTLESS_SECONDS:
                    raise RenderFailed(f"its scripts did not end within {self.router.patience:.0f} seconds")
                await asyncio.wait([task], timeout=LOOK_EVERY)
            if task.done():
                task.result()
        finally:
            task.cancel()
            self.router.close()

    async def read(self, page: Page) -> None:
        await self._settle(page)
        await self._scroll(page)
        markup, url = await self._markup(page), page.url
        if markup is None:
            raise RenderFailed(f"it grew to more than {self._longest:,} characters")
        if await self._load_more(page):
            await self._scroll(page)
            markup = await self._markup(page) or markup
        self.markup, self.url = markup, url

    async def _markup(self, page: Page) -> str | None:
        """None if it is too long."""
        markup = await page.evaluate("values => __orbweave.markup(...values)", [self.router.url, self._longest])
        return markup if isinstance(markup, str) else None

    async def _load_more(self, page: Page) -> bool:
        """Press "Load more" for as long as that brings more text. Returns whether it added to the page."""
        for presses in range(MOST_PRESSES):
            if self.router.pending or self.finished:
                return presses > 0
            self.router.expect_press()
            before = await _progress(page)
            if not await page.evaluate("label => __orbweave.pressMore(label)", PRESSED):
                return presses > 0
            await self._settle(page)
            if not await page.evaluate("__orbweave.keptText()"):
                return False
            if (await _progress(page)).get("length", 0) <= before.get("length", 0):
                return True
        self.omissions.append(f'Its "Load more" button was pressed only {MOST_PRESSES} times.')
        return True

    async def _scroll(self, page: Page) -> None:
        """Scroll down for as long as that brings more text."""
        for _ in range(MOST_SCROLLS):
            if self.router.pending or self.finished:
                break  # it was given up before it had loaded, or has left
            self.router.note_progress()
            before, answered = await _progress(page), self.router.answered
            if not await page.evaluate("__orbweave.scrollDown()"):
                break
            if await _progress(page) != before or self.router.pending or self.router.answered != answered:
                await self._settle(page)
            if (await _progress(page)).get("length", 0) <= before.get("length", 0):
                break
        await page.evaluate("__orbweave.scrollBack()")

    async def _settle(self, page: Page) -> None:
        """Wait until the page has no request or timer left, and its text has stopped changing."""
        last, advanced_at, quiet, idle = None, 0.0, 0.0, 0.0
        while self.router.stalled_for < self.router.patience:
            began = time.monotonic()
            await asyncio.sleep(LOOK_EVERY)
            progress = None if self.router.pending else await _progress(page)
            # Cap the time that is counted: if a busy machine delayed this check, it delayed the page's scripts too.
            elapsed = min(time.monotonic() - began, 2 * LOOK_EVERY)
            if progress is None or self.router.pending or advanced_at != self.router.advanced_at:
                advanced_at, quiet, idle = self.router.advanced_at, 0.0, 0.0
                continue
            progress["requests"] = self.router.answered
            still = progress == last and not progress["busy"] and not _UNFINISHED.search(progress["beginning"])
            last, quiet, idle = progress, quiet + elapsed if still else 0.0, idle + elapsed
            if quiet >= QUIET_SECONDS or idle > RESTLESS_SECONDS:
                return
        self.router.give_up_waiting()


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
