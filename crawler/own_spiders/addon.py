"""The add-on that gives another Scrapy project a search engine.

That project may have top-level modules named `spiders` and `pipelines`, so nothing here imports Orbweave's.
"""

import sys
from pathlib import Path

from scrapy.settings import BaseSettings
from scrapy.utils.conf import closest_scrapy_cfg

_PIPELINE = "crawler.own_spiders.addon_pipeline.AddonPipeline"
_SHARED_NAMES = ("spiders", "pipelines")


class Addon:
    """Deduplicates, stores and indexes the items of every spider. Turn it on with ADDONS = {"orbweave.Addon": 0}."""

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        """Put the project's folder first.

        Scrapy adds it last to sys.path, where Orbweave's packages would hide the project's.
        """
        if config := closest_scrapy_cfg():
            folder = Path(config).parent
            if any((folder / name).is_dir() or (folder / f"{name}.py").exists() for name in _SHARED_NAMES):
                sys.path.insert(0, str(folder))

    def update_settings(self, settings: BaseSettings) -> None:
        if "pipelines.store.StorePipeline" in settings["ITEM_PIPELINES_BASE"]:
            return  # this is Orbweave's own project
        # It comes last, so that it stores what the project's pipelines have made of an item.
        numbers = [number for number in settings.getdict("ITEM_PIPELINES").values() if number is not None]
        settings["ITEM_PIPELINES_BASE"].set(_PIPELINE, max(numbers, default=0) + 1, "addon")
