"""A MediaWiki on SQLite, with categories, talk pages, a template, references and collapsed tables."""

import re
import secrets
from contextlib import ExitStack
from pathlib import Path
from xml.sax.saxutils import escape

from benchmarks.installs.articles import CATEGORIES, Article
from benchmarks.installs.processes import php_server, run, start_web_server
from benchmarks.servers import free_port

_PROGRAM = Path("/usr/share/mediawiki")
# Short URLs and the usual robots.txt. Without it, wget would go through every combination of diffs and filters.
_ROUTER = """<?php
if (str_starts_with($_SERVER['REQUEST_URI'], '/wiki/')) return require $_SERVER['DOCUMENT_ROOT'] . '/index.php';
if ($_SERVER['REQUEST_URI'] != '/robots.txt') return false;
header('Content-Type: text/plain');
echo "User-agent: *\\nDisallow: /index.php\\nDisallow: /wiki/Special:\\n";
"""
_INFOBOX = '{| class="wikitable floatright"\n! Topic\n| {{{topic}}}\n|-\n! Level\n| {{{level}}}\n|}'


def serve(folder: Path, articles: list[Article], servers: ExitStack) -> str:
    url, config = f"http://127.0.0.1:{free_port()}", folder / "LocalSettings.php"
    run(
        *("php", _PROGRAM / "maintenance/install.php", "--dbtype=sqlite", f"--dbpath={folder}/data"),
        *(f"--confpath={folder}", f"--server={url}", "--scriptpath=", "--extensions=Cite", "--skins=Vector"),
        *(f"--pass={secrets.token_hex()}", "Field Wiki", "Editor"),
        folder=folder,
    )
    with config.open("a") as settings:
        settings.write(f"$wgUsePathInfo = true;\n$wgArticlePath = '/wiki/$1';\n$wgCacheDirectory = '{folder}/cache';\n")
    run("php", _PROGRAM / "maintenance/importDump.php", "--conf", config, folder=folder, given=_dump(_pages(articles)))
    run("php", _PROGRAM / "maintenance/runJobs.php", "--conf", config, folder=folder)
    (folder / "router.php").write_text(_ROUTER)
    command = [*php_server(url, _PROGRAM), folder / "router.php"]
    start_web_server(folder, command, {"MW_CONFIG_FILE": str(config)}, url, servers)
    return f"{url}/"


def _pages(articles: list[Article]) -> dict[str, str]:
    """Wikitext by title."""
    pages = {"Template:Infobox": _INFOBOX, "Main Page": "\n".join(f"* [[:Category:{name}]]" for name in CATEGORIES)}
    titles = [re.sub(r"[#<>\[\]|{}:]", " ", article.title) for article in articles]
    for number, (title, article) in enumerate(zip(titles, articles, strict=True)):
        first, second, third, fourth = (f"<nowiki>{text}</nowiki>" for text in article.paragraphs)
        points = [f"<nowiki>{text}</nowiki>" for text in article.points]
        categories = [article.category, *article.tags]
        pages[title] = (
            f"{{{{Infobox|topic={points[3]}|level={article.tags[0]}}}}}\n{first}<ref>{fourth}</ref>\n"
            f"== {points[0]} ==\n{second}\n* {points[1]}\n* <code>{points[2]}</code>\n"
            f'== Details ==\n{{| class="wikitable mw-collapsible mw-collapsed"\n! {points[4]}\n|-\n| {third}\n|}}\n'
            f"== See also ==\n* [[{titles[number - 1]}]]\n== References ==\n<references/>\n"
        ) + "".join(f"[[Category:{name}]]" for name in categories)
        pages |= {f"Category:{name}": f"Articles that are filed under ''{name}''." for name in categories}
        if len(article.comments) > 1:
            pages[f"Talk:{title}"] = "\n".join(f": <nowiki>{text}</nowiki> {name}" for name, text in article.comments)
    return pages


def _dump(pages: dict[str, str]) -> str:
    """MediaWiki's export format. A revision with no timestamp counts as the newest."""
    entries = (
        f"<page><title>{escape(title)}</title><revision><contributor><username>Editor</username></contributor>"
        f"<text>{escape(text)}</text></revision></page>"
        for title, text in pages.items()
    )
    return f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" version="0.11">{"".join(entries)}</mediawiki>'
