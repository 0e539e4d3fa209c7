"""Builds a manual in two versions and two languages with MkDocs Material and VitePress, and checks what searches show.

    python -m benchmarks.docs_builds --mkdocs PATH/bin/mkdocs --vitepress PATH/node_modules/.bin/vitepress

Each build is crawled over HTTP, and read from its folder. Install the two programs anywhere, with pip and npm.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from engine.config import Settings
from engine.operate.crawl_command import crawl_arguments, scrapy_command
from engine.search.results import SearchRequest
from engine.search.searcher import Searcher
from engine.store.database import Store
from example.static import served

PAGES = {
    "en": {
        "index": "# Welcome\n\nThis manual explains how to set the program up and how to use it every day.",
        "install": "# Install\n\nRun the walrus installer, and then open the folder that it has made for your files.",
    },
    "de": {
        "index": "# Willkommen\n\nDieses Handbuch erklärt, wie Sie das Programm einrichten und täglich benutzen.",
        "install": "# Installieren\n\nStarten Sie walrus, und öffnen Sie dann den Ordner mit Ihren eigenen Dateien.",
    },
}
OLD_PAGE = {"plugins": "# Plugins\n\nBeluga plugins add more commands to the program."}

Paths = Mapping[tuple[str, str], str]  # the path of the page `install`, by version and language


def write_pages(folder: Path, version: str, language: str) -> list[str]:
    pages = PAGES[language] | (OLD_PAGE if (version, language) == ("1.0", "en") else {})
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in pages.items():
        (folder / f"{name}.md").write_text(text)
    return list(pages)


def build_mkdocs(program: Path, work: Path, site: Path, url: str) -> Paths:
    """As mike lays it out: a folder for each version, `latest` as a link, and every canonical in `latest`."""
    paths = {}
    for version in ("1.0", "2.0"):
        for language, folder in (("en", ""), ("de", "de/")):
            source = work / version / language
            write_pages(source / "docs", version, language)
            homes = [
                {"name": code, "lang": code, "link": f"/{version}/{at}"} for code, at in (("en", ""), ("de", "de/"))
            ]
            config = {"site_name": "Acme Docs", "site_url": f"{url}latest/{folder}", "extra": {"alternate": homes}}
            (source / "mkdocs.yml").write_text(
                json.dumps(config | {"theme": {"name": "material", "language": language}})
            )
            subprocess.run([program, "build", "-q", "-d", site / version / folder], cwd=source, check=True)
            paths[version, language] = f"{'latest' if version == '2.0' else version}/{folder}install/"
    (site / "latest").symlink_to("2.0")
    (site / "index.html").write_text('<a href="latest/">latest</a> <a href="2.0/">2.0</a> <a href="1.0/">1.0</a>')
    return paths


def build_vitepress(program: Path, work: Path, site: Path, url: str) -> Paths:
    """The current version at the top, and the old one in a folder."""
    paths, sidebar = {}, []
    for version, version_folder in (("2.0", ""), ("1.0", "v1.0/")):
        for language, folder in (("en", version_folder), ("de", f"de/{version_folder}")):
            names = write_pages(work / folder, version, language)
            sidebar += [{"text": name, "link": f"/{folder}{name}"} for name in names]
            paths[version, language] = f"{folder}install.html"
    locales = {"root": {"label": "English", "lang": "en"}, "de": {"label": "Deutsch", "lang": "de"}}
    config = {"title": "Acme Docs", "locales": locales, "themeConfig": {"sidebar": sidebar}}
    (work / ".vitepress").mkdir()
    (work / ".vitepress/config.mjs").write_text(f"export default {json.dumps(config)}")
    (work / "node_modules").symlink_to(program.parents[1])
    subprocess.run([program, "build", "--outDir", site], cwd=work, check=True, stdout=subprocess.DEVNULL)
    return paths


def faults(searcher: Searcher, url: str, paths: Paths) -> Iterator[str]:
    old_folder = url + paths["1.0", "en"].partition("install")[0]
    expected = {
        SearchRequest("walrus"): paths["2.0", "en"],
        SearchRequest("walrus", languages=("de",)): paths["2.0", "de"],
        SearchRequest("walrus lang:de"): paths["2.0", "de"],
        SearchRequest("Ordner"): paths["2.0", "de"],
        SearchRequest("walrus version:1.0"): paths["1.0", "en"],
        SearchRequest("walrus version:1.0", languages=("de",)): paths["1.0", "de"],
        SearchRequest(f"walrus site:{old_folder}"): paths["1.0", "en"],
        SearchRequest("beluga"): paths["1.0", "en"].replace("install", "plugins"),
    }
    for request, path in expected.items():
        hits = searcher.search(request).hits
        if [hit.url for hit in hits] != [url + path] or "Acme" in hits[0].title:
            yield f"{request.query} {request.languages}: wanted {path}, got {[(hit.url, hit.title) for hit in hits]}"


def check(name: str, program: Path, build: Callable[[Path, Path, Path, str], Paths]) -> bool:
    all_right = True
    with TemporaryDirectory() as scratch, served(site := Path(scratch, "site")) as url:
        paths = build(program.absolute(), Path(scratch, "source"), site, url)
        for way, options in (("crawled", {"url": url}), ("from the folder", {"url": url, "folder": site})):
            settings = Settings(home=Path(scratch, way), embedding_model="off")
            command, environment = scrapy_command(settings, *crawl_arguments(options), "--nolog")
            subprocess.run(command, env=environment, check=True)
            with Store(settings) as store, closing(Searcher(store)) as searcher:
                found = list(faults(searcher, url, paths))
            print(f"{name}, {way}:", "\n  ".join(["wrong", *found]) if found else "right")
            all_right &= not found
    return all_right


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mkdocs", type=Path, required=True)
    parser.add_argument("--vitepress", type=Path, required=True)
    programs = parser.parse_args()
    checks = [("MkDocs Material", programs.mkdocs, build_mkdocs), ("VitePress", programs.vitepress, build_vitepress)]
    sys.exit(sum(not check(*one) for one in checks))
