"""Measures extraction on a folder of HTML pages: its CPU time, and how much of the main text it keeps.

    python -m benchmarks.main_text FOLDER

The truth is the words inside each page's `main` or `role=main`, read by another parser than the extractor's.
"""

import argparse
import re
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from lxml import etree, html

from engine.document import Resource
from engine.extract.extraction import extract
from engine.extract.strings import decode

BLOCKS = (
    "article aside blockquote br button caption dd details div dl dt figcaption figure footer h1 h2 h3 h4 h5 h6 header "
    "hr li main nav ol p pre section summary table td th ul"
)
LANDMARKS = ("main", "nav", "header", "footer", "aside")
WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


@dataclass
class Score:
    """Counts of words, with repeats."""

    wanted: int = 0
    found: int = 0
    kept: int = 0
    worst: tuple[float, str] = (1.0, "none")

    def add(self, name: str, truth: Counter[str], text: str) -> None:
        words = Counter(WORD.findall(text))
        found = (truth & words).total()
        self.wanted += truth.total()
        self.found += found
        self.kept += words.total()
        self.worst = min(self.worst, (found / truth.total(), name), key=lambda page: page[0])

    def __str__(self) -> str:
        recall, precision = self.found / self.wanted, self.found / self.kept
        return f"recall {recall:.4f}, precision {precision:.4f}, lowest recall {self.worst[0]:.2f} ({self.worst[1]})"


def main_words(markup: bytes) -> Counter[str]:
    words: Counter[str] = Counter()
    for main in parse(markup).xpath("(//main | //*[@role='main'])[1]"):
        etree.strip_elements(main, "script", "style", "noscript", with_tail=False)
        for block in main.iter(*BLOCKS.split()):
            block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
        words.update(WORD.findall(main.text_content()))
    return words


def without(markup: bytes, tags: tuple[str, ...]) -> bytes:
    """The page with these landmarks turned into plain divs. With all of them, every role goes too."""
    root = parse(markup)
    for element in root.iter(etree.Element):
        if element.tag in tags:
            element.tag = "div"
        if element.get("role") and (tags == LANDMARKS or element.get("role") in tags):
            del element.attrib["role"]
    return bytes(html.tostring(root, encoding="utf-8"))


def parse(markup: bytes) -> html.HtmlElement:
    return html.document_fromstring(markup, html.HTMLParser(encoding="utf-8", huge_tree=True))


def measure(folder: Path) -> None:
    variants = {"as published": (), "without main": ("main",), "without any landmark": LANDMARKS}
    scores = {variant: Score() for variant in variants}
    seconds, size, browsers = 0.0, 0, 0
    pages = sorted(folder.rglob("*.html"))
    for path in pages:
        name = path.relative_to(folder).as_posix()
        resource = Resource(f"http://site.test/{name}", path.read_bytes(), {"content-type": "text/html"})
        started = time.process_time()
        document = extract(resource)
        seconds += time.process_time() - started
        size += len(resource.body)
        browsers += document.needs_browser
        markup = decode(resource)[1].encode()
        if markup.strip() and (truth := main_words(markup)):
            for variant, tags in variants.items():
                if tags:
                    headers = {"content-type": "text/html; charset=utf-8"}
                    document = extract(Resource(resource.url, without(markup, tags), headers))
                scores[variant].add(name, truth, document.text)
    print(f"{len(pages)} pages, {size / 1e6:.0f} MB, {seconds:.1f} CPU seconds, {browsers} ask for a browser")
    for variant, score in scores.items():
        if score.wanted:
            print(f"{variant}: {score}")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("folder", type=Path)
    if not (site := arguments.parse_args().folder).is_dir():
        arguments.error(f"{site} is not a folder")
    measure(site)
