"""Explains the import errors of a Scrapy project whose own package is named like one of Orbweave's."""

import sys
from pathlib import Path


def refuse_to_hide_project(package: str) -> None:
    """Raise ImportError if Orbweave's package of this name is being imported in place of a Scrapy project's.

    Scrapy puts a project's folder last on sys.path, so the project would otherwise fail with "No module named".
    """
    for folder in map(Path, sys.path):
        theirs = folder / package
        if (
            (folder / "scrapy.cfg").exists()
            and (theirs / "__init__.py").exists()
            and not (folder / "orbweave").is_dir()
        ):
            raise ImportError(
                f"Orbweave has a top-level package named {package!r}, which hides the project's own at {theirs}. "
                "Rename the project's package, or install Orbweave in another environment."
            )
