"""Articles to fill a site with, made from the paragraphs of HTML files."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import islice
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

SEED = 1
CATEGORIES = ("Guides", "News", "Opinion", "Reviews")
TAGS = ("beginner", "café", "free software", "how-to", "networking", "security", "storage", "入门")
READERS = ("Amara Okafor", "Björn", "chen_wei", "Dolores O'Neill", "Eitan", "Françoise", "gus1984")
PARAGRAPHS = 6


@dataclass(frozen=True)
class Article:
    title: str
    category: str
    tags: list[str]
    date: str
    paragraphs: list[str]
    points: list[str]  # phrases for a list or the cells of a table
    comments: list[tuple[str, str]]  # author and text

    def html(self) -> str:
        """The paragraphs with a list, a table, a footnote and a collapsed part between them."""
        first, second, third, fourth = map(escape, self.paragraphs)
        points = list(map(escape, self.points))
        return (
            f"<p>{first}<sup><a href='#note'>1</a></sup></p><h2>{points[0]}</h2><blockquote>{second}</blockquote>"
            f"<ul><li>{points[1]}</li><li><code>{points[2]}</code></li></ul>"
            f"<table><tr><th>Topic</th><th>Level</th></tr><tr><td>{points[3]}</td><td>{self.tags[0]}</td></tr></table>"
            f"<details><summary>{points[4]}</summary>{third}</details><p id='note'><small>{fourth}</small></p>"
        )


def read_articles(folders: Sequence[Path], count: int) -> list[Article]:
    """The same articles on every run, in equal numbers from each folder."""
    chance = random.Random(SEED)
    return [article for folder in folders for article in islice(_articles(folder, chance), count // len(folders))]


def _articles(folder: Path, chance: random.Random) -> Iterator[Article]:
    files = sorted(folder.rglob("*.html"))
    for file in chance.sample(files, len(files)):
        page = LexborHTMLParser(file.read_text(encoding="utf-8"))
        texts = (" ".join(node.text().split()) for node in page.css("p, div.para"))
        paragraphs = [text for text in dict.fromkeys(texts) if 60 < len(text) < 300]
        if len(paragraphs) < PARAGRAPHS or not (title := page.css_first("title")):
            continue
        yield Article(
            title=" ".join(title.text().split()).lstrip("0123456789. "),
            category=chance.choice(CATEGORIES),
            tags=chance.sample(TAGS, 2),
            date=f"2023-{chance.randint(1, 6):02}-{chance.randint(1, 28):02} 12:00:00",
            paragraphs=paragraphs[:4],
            points=[" ".join(text.split()[1:4])[:30] or text[:8] for text in paragraphs[:5]],
            comments=[(chance.choice(READERS), text) for text in paragraphs[4 : 4 + chance.randint(0, 4)]],
        )
