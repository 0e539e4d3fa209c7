"""A VitePress build in its default theme, with a sidebar, tables, collapsed parts and tabs of code."""

import json
from contextlib import ExitStack
from html import escape
from pathlib import Path

from benchmarks.installs.articles import CATEGORIES, Article
from benchmarks.installs.processes import run
from example.static import served


def serve(folder: Path, articles: list[Article], servers: ExitStack) -> str:
    run("npm", "install", "--prefix", folder, "vitepress@1", folder=folder)
    source = folder / "docs"
    (source / ".vitepress").mkdir(parents=True, exist_ok=True)
    links: dict[str, list[dict[str, str]]] = {name: [] for name in CATEGORIES}
    for number, article in enumerate(articles):
        (source / f"article-{number}.md").write_text(_markdown(article), encoding="utf-8")
        links[article.category].append({"text": escape(article.title), "link": f"/article-{number}"})
    sidebar = [{"text": name, "collapsed": name != CATEGORIES[0], "items": items} for name, items in links.items()]
    config = {"title": "Field Guide", "themeConfig": {"sidebar": sidebar}}
    (source / ".vitepress/config.mjs").write_text(f"export default {json.dumps(config)}")
    hero = {
        "name": "Field Guide",
        "tagline": "Notes from practice",
        "actions": [{"text": "Read", "link": "/article-0"}],
    }
    (source / "index.md").write_text(f"---\nlayout: home\nhero: {json.dumps(hero)}\n---\n")
    run(folder / "node_modules/.bin/vitepress", "build", source, folder=folder)
    return servers.enter_context(served(source / ".vitepress/dist"))


def _markdown(article: Article) -> str:
    first, second, third, fourth = map(_literal, article.paragraphs)
    points = list(map(_literal, article.points))
    return (
        f"# {_literal(article.title)}\n\n{first}\n\n## {points[0]}\n\n::: tip\n{second}\n:::\n\n"
        f"| Topic | Level |\n|---|---|\n| {points[3]} | {article.tags[0]} |\n\n"
        f"::: code-group\n```sh:line-numbers [Shell]\n{article.points[1]}\n```\n"
        f"```js [Script]\n{article.points[2]}\n```\n:::\n\n"
        f"## Notes <Badge text='{article.tags[1]}' />\n\n::: details {points[4]}\n{third}\n:::\n\n{fourth}\n"
    )


def _literal(text: str) -> str:
    """Text in which neither Markdown nor Vue finds any markup."""
    return "".join(f"&#{ord(sign)};" if sign in "<>&*_`[]|{}\\#" else sign for sign in text)
