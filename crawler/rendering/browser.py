"""A job's Chromium, behind scrapy-playwright. Nothing imports this until a page needs it."""

import asyncio
import logging
import os
import signal
from contextlib import suppress
from itertools import count
from typing import Any

from playwright.async_api import Browser as Chromium
from playwright.async_api import CDPSession, Error
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod
from scrapy_playwright.provider import PlaywrightBrowserProvider

from crawler.rendering.tab import RenderFailed, Tab
from engine.config import Settings
from engine.errors import Unavailable
from engine.operate.chromium import first_line, launch_options, launch_problem

CLOSE_SECONDS = 10

# Whatever the router doesn't answer goes to a proxy whose name, like every other, can't be resolved.
OFFLINE = (
    "--proxy-server=http://offline.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
)
_SAVING_RESOURCES = (
    "--js-flags=--max-old-space-size=1024",  # megabytes for one page's scripts
    # Drawing an address bar for each window doubles a page's cost.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
    "PreloadTopChromeWebUI,SpareRendererForSitePerProcess,"
    # This flag replaces the one that Playwright sets, so the entries of its list that we need are repeated here.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,"
    "PaintHolding,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync",
)

# It logs each failed page with a traceback, and at DEBUG the URLs of scripts' requests, which can hold tokens.
logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)


class Crashed(RenderFailed):
    """The whole browser has crashed, which may not be this page's fault."""


class Browser(PlaywrightBrowserProvider):
    """One Chromium process and its driver. One that has crashed is replaced whole."""

    def __init__(self, crawler: Crawler) -> None:
        self._handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        super().__init__(self._handler.config)
        self._handler.browser_provider = self
        # The tab enforces its own time limit.
        self.config.navigation_timeout_ms, self.config.target_closed_max_retries = 0, 0
        self._user_agent = crawler.settings["USER_AGENT"]
        self._names = map(str, count())
        self._chromium: Chromium | None = None
        self._devtools: CDPSession | None = None
        self._process_id: int | None = None
        self.broken = False

    async def open(self, settings: Settings) -> None:
        """Start the browser. Raises Unavailable, with the cause, if that fails."""
        # A signal is the crawler's to handle. If that is killed, the driver sees its pipe close, and ends Chromium.
        options = launch_options(settings, *OFFLINE, *_SAVING_RESOURCES) | {"handle_sigint": False}
        try:
            await self.start()
            assert self.browser_type is not None
            self._chromium = await self.browser_type.launch(**options)
            self._devtools = await self._chromium.new_browser_cdp_session()
            processes = await self._devtools.send("SystemInfo.getProcessInfo")
        except Exception as error:  # the driver's own failures have no narrower type
            raise Unavailable(launch_problem(error)) from None
        self._process_id = next(each["id"] for each in processes["processInfo"] if each["type"] == "browser")

    async def launch_browser(self) -> Chromium:
        assert self._chromium is not None
        return self._chromium

    async def show(self, tab: Tab) -> None:
        """Load a page in a context of its own, which takes its popups, workers and storage with it when it closes."""
        name = next(self._names)
        meta: dict[str, Any] = {
            "playwright": True,
            "playwright_include_page": True,
            "playwright_context": name,
            "playwright_context_kwargs": {
                "user_agent": self._user_agent,
                "service_workers": "block",
                "accept_downloads": False,
                "storage_state": tab.router.subrequests.storage_state(),
            },
            "playwright_page_init_callback": tab.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit"},
            "playwright_page_methods": [PageMethod(tab.read)],
        }
        failure = None
        try:
            await tab.watch(self._handler.download_request(Request(tab.router.url, meta=meta | {"verbatim_url": True})))
        except RenderFailed as error:
            failure = str(error)
        except Exception as error:
            failure = first_line(error) if isinstance(error, Error) else "the browser's driver failed"
        finally:
            await self._close_context(name)
        if failure and not tab.finished:
            raise Crashed("the browser crashed") if self.broken else RenderFailed(failure)

    async def _close_context(self, name: str) -> None:
        assert self._devtools is not None
        try:
            async with asyncio.timeout(CLOSE_SECONDS):
                await self._handler.context_wrappers[name].context.close()
                await self._devtools.send("Browser.getVersion")  # the crash may be reported only after the page's error
        except Exception:
            self.broken = True

    async def quit(self) -> None:
        with suppress(Exception):
            async with asyncio.timeout(CLOSE_SECONDS):
                await (await self.launch_browser()).close()
        if self._process_id and self._chromium and self._chromium.is_connected():
            with suppress(ProcessLookupError):
                os.kill(self._process_id, signal.SIGKILL)  # it is frozen
        with suppress(Exception):
            async with asyncio.timeout(CLOSE_SECONDS):
                await self.close()
