"""The public Python names of Orbweave. Each is imported on first use, so the add-on and the library load separately."""

import sys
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
    try:
        return getattr(import_module(_MODULES.get(name, "engine.errors")), name)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in ("crawler", "engine") or package not in sys.modules:
            raise
        raise ImportError(
            f"Orbweave's package {package!r} is hidden by {sys.modules[package]}. Rename that."
        ) from error
