"""Build static sites, and judgments for them, from Debian 12's documentation packages. It needs apt and dpkg.

Each NAME becomes the site FOLDER/NAME/ and, where the manual has a keyword index, the judgments FOLDER/NAME.tsv.
The keyword index is then removed from the site, since its anchor text would give the answers away.
"""

import argparse
import random
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.sites import keyword_indexes
from benchmarks.sites.keyword_indexes import Entries

QUERIES = 400
SEED = 1

_KEYWORDS_TAG = re.compile(rb'<meta itemprop="keywords"[^>]*>')


@dataclass(frozen=True)
class Manual:
    package: str
    folder: str  # within the package
    read_index: Callable[[Path], Entries] | None = None
    left_out: str = ""  # glob patterns: the keyword index, and what is not part of the website
    query_needs: str = r"[A-Za-z]{2}"  # an entry that doesn't match, such as an untranslated one, is not used


MANUALS = {
    "postgres": Manual(
        "postgresql-doc-15", "usr/share/doc/postgresql-doc-15/html", keyword_indexes.docbook, "bookindex.html"
    ),
    "python": Manual(
        "python3.11-doc",
        "usr/share/doc/python3.11/html",
        keyword_indexes.sphinx,
        "genindex*.html py-modindex.html searchindex.js _sources",
    ),
    "office-zh": Manual(
        "libreoffice-help-zh-cn",
        "usr/share/libreoffice/help",
        keyword_indexes.libreoffice,
        "*/bookmarks.js media",
        query_needs=r"[\u4e00-\u9fff]",
    ),
    "jdk": Manual("openjdk-17-doc", "usr/share/doc/openjdk-17-jre-headless/api"),
}


def build(manual: Manual, target: Path) -> None:
    """The site appears under its name only when it is complete."""
    with TemporaryDirectory(dir=target.parent) as scratch:
        site = download(manual.package, Path(scratch)) / manual.folder
        judgments = sample_judgments(manual, site)
        remove_keyword_index(manual, site)
        if not (site / "index.html").exists():
            write_start_page(site)
        if judgments:
            lines = ["\t".join([query, *paths]) + "\n" for query, paths in judgments.items()]
            target.with_suffix(".tsv").write_text("".join(lines), "utf-8")
        # Links to the files of other packages, such as jQuery, lead nowhere.
        for path in [path for path in site.rglob("*") if not path.exists()]:
            path.unlink()
        shutil.copytree(site, Path(scratch, "site"))
        Path(scratch, "site").rename(target)


def download(package: str, folder: Path) -> Path:
    subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
    [archive] = folder.glob("*.deb")
    subprocess.run(["dpkg-deb", "--extract", archive, folder / "files"], check=True)
    return folder / "files"


def sample_judgments(manual: Manual, site: Path) -> dict[str, list[str]]:
    """A seeded sample of the index's entries, each with all the pages that it points to."""
    pages = defaultdict(set)
    for query, href in manual.read_index(site) if manual.read_index else ():
        path = href.partition("#")[0]
        if re.search(manual.query_needs, query) and (site / path).is_file():
            pages[" ".join(query.split())].add(path)
    chosen = random.Random(SEED).sample(sorted(pages), min(QUERIES, len(pages)))
    return {query: sorted(pages[query]) for query in sorted(chosen)}


def remove_keyword_index(manual: Manual, site: Path) -> None:
    for pattern in manual.left_out.split():
        for path in list(site.glob(pattern)):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    # LibreOffice also lists a page's index entries in the page itself.
    if manual.read_index is keyword_indexes.libreoffice:
        for page in site.rglob("*.html"):
            page.write_bytes(_KEYWORDS_TAG.sub(b"", page.read_bytes()))


def write_start_page(site: Path) -> None:
    """For a manual that is only browsed by script. The links have no text, so they help no page's ranking."""
    paths = sorted(page.relative_to(site).as_posix() for page in site.rglob("*.html"))
    links = "".join(f'<a href="{escape(path)}"></a>\n' for path in paths)
    (site / "index.html").write_text(f'<!doctype html>\n<meta name="robots" content="noindex">\n{links}', "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sites", description=__doc__)
    parser.add_argument("folder", type=Path, help="where to put them; a site that is already there is left alone")
    parser.add_argument("names", nargs="*", metavar="name", help=f"some of {', '.join(MANUALS)} (default: all)")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MANUALS):
        parser.error(f"no site is called {', '.join(sorted(unknown))}")
    if not shutil.which("apt-get"):
        parser.error("this needs Debian 12, or a container of it")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or MANUALS:
        if not (target := arguments.folder / name).exists():
            try:
                build(MANUALS[name], target)
            except subprocess.CalledProcessError:
                parser.exit(1, f"Can't get {MANUALS[name].package}. It is in Debian 12; run apt-get update first.\n")
        print(target)


if __name__ == "__main__":
    main()
