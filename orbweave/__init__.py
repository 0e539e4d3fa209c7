"""The public Python names of Orbweave. Each is imported on first use, so the add-on and the library load separately."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawler.own_spiders.addon import Addon
    from engine.errors import BadInput, CrawlFailed, NotFound, OrbweaveError, Unavailable
    from engine.operate.library import Orbweave

__all__ = ["Addon", "BadInput", "CrawlFailed", "NotFound", "Orbweave", "OrbweaveError", "Unavailable"]

_MODULES = {"Addon": "crawler.own_spiders.addon", "Orbweave": "engine.operate.library"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES.get(name, "engine.errors")), name)
