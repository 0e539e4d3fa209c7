"""Tunes a crawling process: its memory allocator, its limit on open files, its garbage collector and its threads."""

import atexit
import gc
import resource
import sys
from contextlib import suppress

from scrapy.settings import BaseSettings

from engine.memory import collect_rarely, reuse_freed_memory, share_arenas
from engine.workers.process import schedule_as_batch

_OPEN_FILES = 8192
_COMPONENT_LISTS = ("ADDONS", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "FEEDS", "ITEM_PIPELINES")
_OWN_COMPONENTS = ("scrapy.", "crawler.", "pipelines.deduplicate.", "pipelines.store.", "pipelines.index.")


def prepare_process(settings: BaseSettings) -> None:
    share_arenas()
    reuse_freed_memory()
    # Hundreds of hosts need more sockets than the usual soft limit.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(_OPEN_FILES, hard)), hard))
    gc.freeze()  # or each full collection would walk all the imported modules again
    collect_rarely()
    # The reactor gives up the interpreter's lock with each system call. By default it then waits 5 ms for a busy
    # thread of the store, while the extraction workers run out of pages.
    sys.setswitchinterval(0.001)
    schedule_as_batch()
    # The collections at exit take a tenth of a second. They are kept for a user's code, whose open files they close.
    if not _has_users_components(settings):
        atexit.register(gc.freeze)


def _has_users_components(settings: BaseSettings) -> bool:
    return any(not str(name).startswith(_OWN_COMPONENTS) for key in _COMPONENT_LISTS for name in settings.getdict(key))
