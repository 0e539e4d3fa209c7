"""Finding and starting Chromium, for rendering and for `orbweave login`."""

import os
import re
import shutil
from pathlib import Path
from typing import Any

from engine.config import Settings
from engine.errors import Unavailable

_NAMES = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]


def launch_options(settings: Settings, *flags: str) -> dict[str, Any]:
    """Playwright's arguments for starting it. With no executable among them, Playwright uses its own download."""
    names = [str(Path(settings.browser).expanduser())] if settings.browser else _NAMES
    executable = next(filter(None, map(shutil.which, names)), None)
    if settings.browser and not executable:
        raise Unavailable(f"ORBWEAVE_BROWSER names {settings.browser}, which is not a program")
    # Chromium refuses to start its sandbox as root.
    return {"executable_path": executable, "args": [*_QUIET, *flags], "chromium_sandbox": os.geteuid() != 0}


def launch_problem(error: Exception) -> str:
    """A one-line summary of Playwright's error when Chromium doesn't start."""
    text = str(error)
    if "Executable doesn't exist" in text:
        return "Chromium is not installed"
    if re.search(r"sandboxing failed|No usable sandbox|namespace", text, re.IGNORECASE):
        return "Chromium's sandbox can't start: install chromium-sandbox, or allow user namespaces"
    if re.search(r"Missing X server|XServer", text):
        return "Chromium can't open the display"
    return f"Chromium did not start ({first_line(error)})"


def first_line(error: Exception) -> str:
    return re.sub(r"^\w+\.\w+: ", "", str(error).partition("\n")[0])[:200] or type(error).__name__
