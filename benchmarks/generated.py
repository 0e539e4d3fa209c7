"""A static site of any size, with words and links distributed as on real sites. The same seed gives the same bytes.

python -m benchmarks.generated FOLDER PAGES [--seed N] [--change K [--revision N]]
"""

import argparse
import os
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

VOCABULARY = 200_000
TOPIC_WORDS = 300
TOPIC_SHARE = 0.25  # of a page's words
PAGES_PER_TOPIC = 200
FAN_OUT = 12  # children of a page in the hierarchy, which puts a million pages within six links of the home page
NAVIGATION = 6
BUILT_AT = 1_700_000_000  # every file's date, so that Last-Modified and ETag repeat from run to run

_COMMONEST = (
    "the of and to a in is that for it as with on be by this are or from at an not can which you if will when "
    "has all one each more use other new its also may these into than only same first after between"
)
_ONSETS = "b c d f g h j k l m n p r s t v w br ch cl cr dr fl gr pl pr sh sp st th tr"
_RIMES = "a e i o u a e i o an ar el en er il in is ol on or um us ea ou"
_ENDINGS = ("", "", "", "", "s", "ed", "ing", "er", "tion", "ly")
_VAGUE_ANCHORS = ("here", "this page", "read more", "details")
_PAGE = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title} | Generated handbook</title></head>
<body><header><nav><a href="/">Home</a> {navigation}</nav></header>
<nav aria-label="Breadcrumb">{trail}</nav>
<main><h1>{title}</h1>
{body}
<ul>{children}</ul></main>
<footer>This handbook is generated. Its words follow the statistics of a language, and mean nothing.</footer>
</body></html>
"""


class GeneratedSite:
    """Page 0 is the home page. Each page depends only on the seed, the site's size, its number and its revision."""

    def __init__(self, pages: int, seed: int = 0) -> None:
        self.pages, self.seed = pages, seed
        random = np.random.default_rng(seed)
        self.words = _vocabulary(random)
        self._by_frequency, self._in_topic, self._by_popularity = _zipf(VOCABULARY), _zipf(TOPIC_WORDS), _zipf(pages)
        self._popular = random.permutation(pages)
        topics = np.arange(pages) // PAGES_PER_TOPIC
        self._topic_words = random.integers(200, VOCABULARY // 4, (topics[-1] + 1, TOPIC_WORDS))
        picks = self._topic_words[topics[:, None], random.integers(0, TOPIC_WORDS, (pages, 5))]
        lengths = random.integers(2, 6, pages)
        self.titles = [" ".join(self.words[row[:n]]).capitalize() for row, n in zip(picks, lengths, strict=True)]
        self._navigation = " ".join(map(self._link, range(1, min(NAVIGATION + 1, pages))))

    def path(self, number: int) -> str:
        """Both the page's URL path and its place in the folder."""
        if number == 0:
            return "/index.html"
        section = self.words[self._topic_words[number // PAGES_PER_TOPIC, 0]]
        return f"/{section}/{self.titles[number].lower().replace(' ', '-')}-{number}.html"

    def write(self, folder: Path) -> None:
        for number in range(self.pages):
            self._write_page(folder, number, 0)

    def change(self, folder: Path, count: int, revision: int = 1) -> list[str]:
        """Rewrite the last section of some pages, with its links, and return their paths.

        Each such page then holds the word `revision<N>`. Use a higher revision for each further change.
        """
        numbers = sorted(np.random.default_rng([self.seed, revision]).choice(self.pages, count, replace=False).tolist())
        for number in numbers:
            self._write_page(folder, number, revision)
        return [self.path(number) for number in numbers]

    def queries(self, count: int) -> list[str]:
        """One to three words from the titles of pages, popular ones more often."""
        random = np.random.default_rng([self.seed, 0, 0, 1])
        numbers = self._popular[_draw(random, self._by_popularity, count)]
        return [" ".join(self.titles[number].lower().split()[: random.integers(1, 4)]) for number in numbers]

    def html(self, number: int, revision: int = 0) -> str:
        random = np.random.default_rng([self.seed, number, 1])
        length = int(np.clip(random.lognormal(6, 0.7), 100, 8000))  # the median page has 400 words and a last section
        body = self._text(random, number, length, links=int(random.integers(9, 17)))
        body += self._text(np.random.default_rng([self.seed, number, 2, revision]), number, 60, links=2)
        children = range(number * FAN_OUT + 1, min((number + 1) * FAN_OUT + 1, self.pages))
        return _PAGE.format(
            title=self.titles[number],
            navigation=self._navigation,
            trail=" / ".join(map(self._link, _ancestors(number))),
            body=body + (f"<p>revision{revision}</p>" if revision else ""),
            children="".join(f"<li>{self._link(child)}</li>" for child in children),
        )

    def _write_page(self, folder: Path, number: int, revision: int) -> None:
        file = folder / self.path(number).removeprefix("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(self.html(number, revision).encode())
        os.utime(file, (BUILT_AT + revision * 86_400,) * 2)

    def _text(self, random: Generator, number: int, length: int, links: int) -> str:
        topical = self._topic_words[number // PAGES_PER_TOPIC, _draw(random, self._in_topic, length)]
        general = _draw(random, self._by_frequency, length)
        words = self.words[np.where(random.random(length) < TOPIC_SHARE, topical, general)].tolist()
        places = random.choice(length, links + 2, replace=False).tolist()
        for place in places[:2]:
            words[place] = f"<em>{words[place]}</em>"
        for place, target, style in zip(
            places[2:], self._targets(random, number, links), random.random(links), strict=True
        ):
            words[place] = self._link(target, self._anchor(target, style, words[place]))
        starts = [0, *(start for start in random.integers(7, 24, length // 7).cumsum().tolist() if start < length)]
        sentences = [_sentence(words[start:end]) for start, end in zip(starts, [*starts[1:], length], strict=True)]
        blocks = []
        for first in range(0, len(sentences), 4):
            if first % 12 == 0:
                blocks.append(f"<h2>{' '.join(self.words[topical[first : first + 3]]).capitalize()}</h2>")
            blocks.append(f"<p>{' '.join(sentences[first : first + 4])}</p>\n")
        return "".join(blocks)

    def _targets(self, random: Generator, number: int, count: int) -> list[int]:
        """Half of a page's links stay near it, mostly in its topic, and half go to what is popular."""
        near = (number + random.integers(1, PAGES_PER_TOPIC // 2, count) * random.choice([-1, 1], count)) % self.pages
        popular = self._popular[_draw(random, self._by_popularity, count)]
        return list(np.where(random.random(count) < 0.5, near, popular).tolist())

    def _anchor(self, target: int, style: float, own_word: str) -> str:
        title = self.titles[target].lower().split()
        if style < 0.45:
            return " ".join(title)
        if style < 0.7:
            return " ".join(title[:2])
        return f"{own_word} {title[-1]}" if style < 0.9 else _VAGUE_ANCHORS[int(style * 1000) % len(_VAGUE_ANCHORS)]

    def _link(self, target: int, text: str = "") -> str:
        return f'<a href="{self.path(target) if target else "/"}">{text or self.titles[target]}</a>'


def _vocabulary(random: Generator) -> NDArray[np.object_]:
    """English function words, then pronounceable made-up ones, the shorter ones more frequent."""
    syllables = [onset + rime for onset in _ONSETS.split() for rime in _RIMES.split()]
    words = dict.fromkeys(_COMMONEST.split())
    for tried, (*picks, ending) in enumerate(random.integers(0, len(syllables), (2 * VOCABULARY, 4)).tolist()):
        stem = "".join(syllables[pick] for pick in picks[: 1 if tried < 500 else 2 if tried < 60_000 else 3])
        words[stem + _ENDINGS[ending % len(_ENDINGS)]] = None
        if len(words) == VOCABULARY:
            break
    return np.array(list(words), dtype=object)


def _zipf(size: int) -> NDArray[np.float64]:
    """The cumulative distribution in which rank n is drawn in proportion to 1/n."""
    sums = np.cumsum(1 / np.arange(1, size + 1))
    return sums / sums[-1]


def _draw(random: Generator, distribution: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    return distribution.searchsorted(random.random(count))


def _ancestors(number: int) -> list[int]:
    parent = (number - 1) // FAN_OUT
    return [*_ancestors(parent), parent] if parent > 0 else []


def _sentence(words: list[str]) -> str:
    text = " ".join(words)
    return f"{text[0].upper()}{text[1:]}."


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a generated site, to be served from the root of a host.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("pages", type=int)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--change", type=int, metavar="K", help="only change K pages of a site that was written before")
    parser.add_argument("--revision", type=int, default=1)
    given = parser.parse_args()
    if given.pages < 1 or given.seed < 0 or given.revision < 1 or not 0 <= (given.change or 0) <= given.pages:
        parser.error("pages and revision start at 1, the seed at 0, and K can't exceed the pages")
    site = GeneratedSite(given.pages, given.seed)
    if given.change is None:
        site.write(given.folder)
    else:
        print("\n".join(site.change(given.folder, given.change, given.revision)))


if __name__ == "__main__":
    main()
