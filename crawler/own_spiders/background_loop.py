"""An asyncio loop in a thread of its own, so that Orbweave works under whichever reactor a project has chosen."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from scrapy.utils.asyncio import is_asyncio_available
from twisted.internet.defer import Deferred

T = TypeVar("T")


class BackgroundLoop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._run_until_stopped, name="orbweave", daemon=True).start()

    async def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine in the background, and wait for it without blocking the reactor."""
        future = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        if is_asyncio_available():
            return await asyncio.wrap_future(future)
        # Importing this earlier would install a reactor.
        from twisted.internet import reactor

        done: Deferred[None] = Deferred()
        future.add_done_callback(lambda _: reactor.callFromThread(done.callback, None))
        await done
        return future.result()

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _run_until_stopped(self) -> None:
        self._loop.run_forever()
        self._loop.close()
