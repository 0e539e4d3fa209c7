"""Starts a scrapyd job in a session of its own.

Ctrl-C would otherwise reach it twice, from the terminal and from scrapyd, and a second signal makes Scrapy abort.
"""

import os
import sys

if __name__ == "__main__":
    os.setsid()
    # This process has imported `crawler`, which would hide the package of that name in an egg.
    os.execv(sys.executable, [sys.executable, "-m", "scrapyd.runner", *sys.argv[1:]])
