"""Finds the Chinese words in the index that match a query typed in pinyin."""

from engine.search.page_words import PageWords
from engine.text import pinyin
from engine.text.dictionary import Dictionary

_BEAM = 14  # characters of a syllable, and beginnings of a phrase, that are followed up


def chinese_for(pages: PageWords, dictionary: Dictionary, typed: str, *, unfinished: bool = False) -> list[str]:
    """The folded words and phrases that sound so, the likeliest first. `unfinished` allows a partial last syllable."""
    if "zh" not in pages.reader.languages():
        return []
    found = [phrase for cut in pinyin.cuts(typed, unfinished=unfinished) for phrase in _phrases(pages, cut)]
    # Characters also stand side by side by chance, where one word ends and the next begins.
    return sorted(pages.commonest(list(set(found))), key=lambda phrase: len(dictionary.cut(phrase)))


def _phrases(pages: PageWords, cut: list[str]) -> list[str]:
    """The commonest phrases that take one character from each of the strings."""
    beginnings = [""]
    for characters in cut:
        used = pages.commonest(characters)[:_BEAM]
        longer = [beginning + character for beginning in beginnings for character in used]
        beginnings = pages.commonest(longer)[:_BEAM] if beginnings != [""] else used
    return beginnings
