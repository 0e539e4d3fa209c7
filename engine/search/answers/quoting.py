"""Chooses the few sentences, or the code, of a passage that answer a question."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile, islice, takewhile

from selectolax.lexbor import LexborHTMLParser

from engine.extract.markdown.blocks import Block, BlockRole, fragment_at
from engine.extract.markdown.syntax import fenced
from engine.search.answers.cited_answer import CitedAnswer, Source
from engine.search.answers.sentences import sentences
from engine.search.page_markdown import without_spaces
from engine.search.passages.finding import Excerpt
from engine.search.word_weights import WordWeights, share_held

_LONGEST = 420  # characters of prose
_ENOUGH = 120  # a shorter quotation goes on with the next block
_MOST_SENTENCES = 5
_MOST_TERMS = 3
_MOST_CODE_LINES = 20
_MOST_FOLLOWING_BLOCKS = 6
_AT_THE_START = 0.2  # the start of a section or paragraph needs no context, so it may hold this share of words less
_MOSTLY_LINKS = 0.7
_BESIDE_LINKS = 0.6  # of the words that a passage matches, the share that must stand outside its lists of links


def quoted_answer(excerpt: Excerpt, words: WordWeights) -> CitedAnswer | None:
    """The quotation that answers a question. None for a passage that only lists names, such as a table of contents."""
    document, blocks = excerpt.page.document, excerpt.page.blocks
    needles = words.needles(document.second_language or document.language)
    candidates = [at for at, block in excerpt.blocks.items() if _can_answer(block)]
    labels = [
        document.title,
        *excerpt.headings,
        *(one.text for one in excerpt.blocks.values() if _names_what_follows(one)),
    ]
    without_links = share_held("\n".join([*labels, *(excerpt.blocks[at].text for at in candidates)]), needles)
    if not candidates or without_links < _BESIDE_LINKS * share_held(excerpt.text, needles):
        return None

    def merit(at: int) -> float:
        lead = [block.text for block in _labels(blocks, at)]
        return share_held("\n".join([*lead, excerpt.blocks[at].text]), needles) + _AT_THE_START * bool(lead)

    at = max(candidates, key=merit)
    best = _shortened(excerpt.blocks[at], needles)
    before = _introduction(blocks, at) if blocks[at].text.startswith(best.text) else []
    after = list(_continuation(blocks, at, best)) if blocks[at].text.endswith(best.text) else []
    quoted = [*before, best, *after]
    url = excerpt.page.url_of(fragment_at(blocks, at))
    source = Source(url, excerpt.page.title, "\n".join(block.text for block in quoted))
    return CitedAnswer(as_text([*_subject(blocks, at), *quoted]), [source])


def best_sentences(text: str, needles: dict[str, float]) -> str:
    """The run of sentences that holds most of the words."""
    parts = sentences(text)
    runs = [_opening(parts[start : start + _MOST_SENTENCES]) for start in range(len(parts))]
    return max(runs, key=lambda run: share_held(run, needles) + _AT_THE_START * (run is runs[0]), default="")


def _opening(parts: Sequence[str]) -> str:
    text = parts[0]
    for part in parts[1:]:
        if len(text + part) > _LONGEST:
            break
        text += part
    return text.strip()[: 2 * _LONGEST]


def _can_answer(block: Block) -> bool:
    if block.role is BlockRole.CODE:
        return True
    if _names_what_follows(block) or not block.text:
        return False
    links = LexborHTMLParser("".join(block.html)).css("a[href]")
    linked = sum(len(without_spaces(link.text())) for link in links)
    return linked <= _MOSTLY_LINKS * len(without_spaces(block.text))


def _names_what_follows(block: Block) -> bool:
    return block.is_header or _is_label(block)


def _is_label(block: Block) -> bool:
    """Whether a block is a label: a heading, a defined term, or a question in a FAQ."""
    is_question = block.role is not BlockRole.CODE and block.text.endswith(("?", "？")) and len(block.text) < _LONGEST
    return block.role in (BlockRole.HEADING, BlockRole.TERM) or is_question


def _labels(blocks: Sequence[Block], at: int) -> list[Block]:
    """The headings, terms or questions that come right before a block."""
    return list(takewhile(_is_label, reversed(blocks[max(at - 3, 0) : at])))[::-1]


def _shortened(block: Block, needles: dict[str, float]) -> Block:
    if block.role is not BlockRole.CODE:
        return replace(block, text=best_sentences(block.text, needles)) if len(block.text) > _LONGEST else block
    lines = block.text.split("\n")
    starts = range(0, max(len(lines) - _MOST_CODE_LINES // 2, 1), _MOST_CODE_LINES // 2)
    windows = ("\n".join(lines[start : start + _MOST_CODE_LINES]) for start in starts)
    return replace(block, text=max(windows, key=lambda window: share_held(window, needles)))


def _subject(blocks: Sequence[Block], at: int) -> list[Block]:
    """The header of a row, or the terms whose definition a block is part of."""
    if header := blocks[at].header:
        return [header]
    outside = dropwhile(lambda block: block.depth >= blocks[at].depth, reversed(blocks[:at]))
    return list(islice(takewhile(lambda block: block.role is BlockRole.TERM, outside), _MOST_TERMS))[::-1]


def _introduction(blocks: Sequence[Block], at: int) -> list[Block]:
    """The sentence that leads to some code, or the code that a sentence goes on from."""
    if (
        at
        and blocks[at - 1].role is BlockRole.CODE
        and blocks[at].role is BlockRole.PARAGRAPH
        and blocks[at].text[:1].islower()
    ):
        return [blocks[at - 1]] if blocks[at - 1].text.count("\n") < _MOST_CODE_LINES else []
    if at and blocks[at].role is BlockRole.CODE and blocks[at - 1].role is BlockRole.PARAGRAPH and blocks[at - 1].text:
        return [Block(BlockRole.PARAGRAPH, sentences(blocks[at - 1].text)[-1][-_LONGEST:])]
    return []


def _continuation(blocks: Sequence[Block], at: int, last: Block) -> Iterator[Block]:
    """The code or the list that a paragraph leads to, and more text after one that says too little."""
    length, in_list = len(last.text), False
    for block in islice(blocks, at + 1, at + 1 + _MOST_FOLLOWING_BLOCKS):
        if (
            last.role in (BlockRole.CODE, BlockRole.ROW)
            or _is_label(block)
            or block.depth < last.depth
            or block.fragment
        ):
            return
        announced = last.text.endswith((":", "："))
        in_list = block.role is BlockRole.ITEM and (announced or in_list) and length < 2 * _LONGEST
        if not block.text or not (block.role is BlockRole.CODE or announced or in_list or length < _ENOUGH):
            return
        yield (last := _shortened(block, {}))
        if last.text != block.text:
            return
        length += len(last.text)


def as_text(blocks: list[Block]) -> str:
    """Plain text, in which only code is marked, by lines of backticks around it."""
    parts = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        together = (
            before and before.role is block.role and block.role in (BlockRole.TERM, BlockRole.ITEM, BlockRole.ROW)
        )
        parts += ["\n" if together else "\n\n", _block_as_text(block)]
    return "".join(parts[1:])


def _block_as_text(block: Block) -> str:
    if block.role is BlockRole.CODE:
        return fenced(block.text, block.language)
    if block.role is BlockRole.ROW:
        return block.text.replace("\n", " | ")
    return f"- {block.text}" if block.role is BlockRole.ITEM else block.text
