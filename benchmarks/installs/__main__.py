"""Install a web application in a new folder, fill it with articles, and serve it on loopback until Ctrl-C.

wordpress and mediawiki need Debian's packages of those names, with php-cli, php-sqlite3, mariadb-server and
wordpress-theme-twentytwentyone. oscar and vitepress are downloaded with pip and npm.
"""

import argparse
import signal
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.installs import mediawiki, oscar, vitepress, wordpress
from benchmarks.installs.articles import read_articles

APPLICATIONS = {"wordpress": wordpress, "mediawiki": mediawiki, "oscar": oscar, "vitepress": vitepress}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.installs", description=__doc__)
    parser.add_argument("application", choices=APPLICATIONS)
    parser.add_argument("folder", type=Path, help="where it is installed")
    parser.add_argument("text", type=Path, nargs="+", help="folders of HTML files to take paragraphs from")
    parser.add_argument("--articles", type=int, default=40)
    arguments = parser.parse_args()
    articles = read_articles(arguments.text, arguments.articles)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as servers, suppress(KeyboardInterrupt):
        print(APPLICATIONS[arguments.application].serve(arguments.folder.resolve(), articles, servers), flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
