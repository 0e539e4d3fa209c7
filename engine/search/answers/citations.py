"""Checks each sentence that a model writes against the passages that it was given, before anyone sees it.

The check compares words. It catches a wrong citation, an invented number or address, and a sentence about something
else. It can't tell whether a sentence made of a passage's words also means what the passage means.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from engine.extract.markdown.blocks import fragment_at
from engine.search.answers.cited_answer import CitedAnswer, Source
from engine.search.answers.quoting import best_sentences
from engine.search.passages.finding import Excerpt
from engine.search.word_weights import WordWeights, share_held
from engine.text.stop_words import content_words
from engine.text.tokens import words

_LEAST_SUPPORT = 0.6  # the share of a sentence's content words that its passages must hold
_SHORTEST_CLAIM = 12  # characters; a shorter piece, such as "Yes." or "1.", is checked together with the next

_CODE = r"(?P<code>```.*?(?:```|\Z)|`[^`\n]*(?:`|\Z))"
_MARKS = r"\[\d{1,3}(?:, ?\d{1,3})*\]"
# After a word, as in argv[1], brackets are a citation only at the end of a sentence.
_CITATION = re.compile(rf"{_CODE}|[ ]*(?:(?<![A-Za-z_])(?:{_MARKS})+|(?:{_MARKS})+(?=\W*\Z))", re.DOTALL)
_CLAIM_END = re.compile(
    rf"{_CODE}|(?<!\b\w\.\w)[.!?](?:[ ]*{_MARKS})*\s+(?=[^\sa-z\[])|(?:[。！？](?:{_MARKS})*|\n)\s*(?=[^\s\[])",
    re.DOTALL,
)
_LINK_OR_TAG = re.compile(rf"{_CODE}|!?\[(?P<label>[^\]]*)\]\([^)]*\)|</?[A-Za-z][^<>]*=[^<>]*>", re.DOTALL)
_REASONING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)\s*", re.DOTALL)
_ADDRESS = re.compile(r"(?:\w+:)?//[!-~]*[\w/]|www\.[!-~]*[\w/]|[\w.+-]+@[\w-]+\.[\w.-]*\w", re.ASCII)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_LIST_NUMBER = re.compile(r"^\s*\d+[.)]\s", re.MULTILINE)


def claims(pieces: Iterable[str]) -> Iterator[str]:
    """Joins the pieces of a stream into sentences, each with its citations and the white space after it.

    It stops at the first that repeats another, since a small model that has begun to do so never ends.
    """
    said = set()
    for claim in _sentences(pieces):
        if (bare := _LIST_NUMBER.sub("", claim).strip()) in said:
            return
        said.add(bare)
        yield claim


def _sentences(pieces: Iterable[str]) -> Iterator[str]:
    waiting = ""
    for piece in pieces:
        waiting += piece
        while end := _claim_end(text := _REASONING.sub("", waiting)):
            yield text[:end]
            waiting = text[end:]
    if rest := _REASONING.sub("", waiting).strip():
        yield rest


def _claim_end(text: str) -> int | None:
    """The offset at which the text's first claim ends, or None if it is not complete yet.

    A line that ends in a colon belongs to the same claim as what it announces.
    """
    for end in _CLAIM_END.finditer(text):
        claim = text[: end.end()].strip()
        if not end["code"] and len(claim.encode()) >= _SHORTEST_CLAIM and not claim.endswith((":", "：")):
            return end.end()
    return None


class CheckedAnswer:
    """An answer that accepts only sentences which the passages support. Sources are numbered in order of first use."""

    def __init__(self, passages: Sequence[Excerpt]) -> None:
        self._passages = passages
        self._text = ""
        self._sources: dict[int, Source] = {}  # by the passage's index

    def so_far(self) -> CitedAnswer:
        return CitedAnswer(self._text.strip(), list(self._sources.values()), generated=True)

    def add(self, claim: str) -> bool:
        """Add a sentence, and correct its citation if that is missing or wrong.

        One that no passage supports is refused.
        """
        unlinked = _LINK_OR_TAG.sub(lambda match: match["code"] or _label(match), claim)
        marks = "".join(match[0] for match in _CITATION.finditer(unlinked) if not match["code"])
        text = _CITATION.sub(lambda match: match["code"] or "", unlinked).rstrip()
        numbers = dict.fromkeys(map(int, re.findall(r"\d+", marks)))
        cited = [number - 1 for number in numbers if 1 <= number <= len(self._passages)]
        if not (backing := self._backing(text, cited)):
            return False
        for at in backing:
            self._sources.setdefault(at, _source(self._passages[at], text))
        citations = "".join(f"[{list(self._sources).index(at) + 1}]" for at in backing)
        self._text += text + ("\n" if text.endswith("```") else " ") + citations + claim[len(claim.rstrip()) :]
        return True

    def _backing(self, text: str, cited: list[int]) -> list[int]:
        """The passages that support a sentence: those that it cites, or else the best of the others."""
        support = [_support(text, [passage]) for passage in self._passages]
        if sound := [at for at in cited if support[at] >= _LEAST_SUPPORT]:
            return sound
        if max(support) >= _LEAST_SUPPORT:
            return [support.index(max(support))]
        return cited if cited and _support(text, [self._passages[at] for at in cited]) >= _LEAST_SUPPORT else []


def _label(link: re.Match[str]) -> str:
    """The text that replaces a Markdown link: its label, kept in brackets if it is a citation's number."""
    label = link["label"] or ""
    return f"[{label}]" if label.isdecimal() else label


def _support(claim: str, passages: Sequence[Excerpt]) -> float:
    """How well the passages support a sentence. Each number and address must appear in them exactly as written."""
    claim = _LIST_NUMBER.sub("", claim)
    text = "\n".join(line for one in passages for line in (one.page.document.title, *one.headings, one.text))
    if any(set(pattern.findall(claim)) - set(pattern.findall(text)) for pattern in (_NUMBER, _ADDRESS)):
        return 0.0
    return share_held(text, _needles(claim, passages[0]))


def _needles(claim: str, passage: Excerpt) -> dict[str, float]:
    language = passage.page.document.language
    # In batches of one word, since a query's limit on words must not let the end of a sentence go unchecked.
    said = {word for part in content_words(claim, [language] if language else []).split() for word in words(part)}
    return WordWeights(claim, dict.fromkeys(sorted(said), 1 / max(len(said), 1))).needles(language)


def _source(passage: Excerpt, claim: str) -> Source:
    needles = _needles(claim, passage)
    at = max(
        passage.blocks, key=lambda at: (share_held(passage.blocks[at].text, needles), not passage.blocks[at].level)
    )
    url = passage.page.url_of(fragment_at(passage.page.blocks, at))
    return Source(url, passage.page.title, best_sentences(passage.blocks[at].text, needles))
