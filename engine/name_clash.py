"""Explains the import errors of a Scrapy project whose own package is named like one of Orbweave's."""

import os
import sys
from pathlib import Path


def refuse_to_hide_project(package: str) -> None:
    """Raise ImportError if Orbweave's package of this name is being imported in place of a Scrapy project's.

    Scrapy puts a project's folder last on sys.path, so the project would otherwise fail with "No module named".
    """
    for folder in map(Path, sys.path):
        theirs = folder / package
        # Unlike Path.exists, os.access doesn't raise an error in a folder that this user may not read.
        is_project = os.access(folder / "scrapy.cfg", os.F_OK) and not os.access(folder / "orbweave", os.F_OK)
        if is_project and os.access(theirs / "__init__.py", os.F_OK):
            raise ImportError(
                f"Orbweave has a top-level package named {package!r}, which hides the project's own at {theirs}. "
                "Rename the project's package, or install Orbweave in another environment."
            )
