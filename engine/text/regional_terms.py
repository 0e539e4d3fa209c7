"""The mainland, Taiwan and Hong Kong have different words for many things, such as 打印 and 列印 for "print"."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from engine.text.folding import fold
from engine.text.tokens import HAN_RUN

# OpenCC's conversions with phrase tables, by the language tag of the pages that their results can find.
_CONVERSIONS = {"zh-hans": ("tw2sp", "hk2sp"), "zh-hant": ("s2twp", "s2hkp")}
# Everyday terms that those tables lack or convert only one way: the mainland's, and Taiwan's or Hong Kong's.
_FURTHER_TERMS = (
    ("电子表格", "試算表"),
    ("演示文稿", "簡報"),
    ("幻灯片", "投影片"),
    ("单元格", "儲存格"),
    ("文件夹", "資料夾"),
    ("电子邮件", "電郵"),
    ("默认", "預設"),
    ("宏", "巨集"),
    ("出租车", "的士"),
    ("冰箱", "雪櫃"),
    ("地铁", "捷運"),
    ("酸奶", "優格"),
)


def regional_wordings(text: str, languages: tuple[str, ...]) -> list[str]:
    """A text in the words of the other regions, for an index whose pages are in these languages."""
    if not HAN_RUN.search(text):
        return []
    by_folded = {fold(wording): wording for script in languages for wording in _wordings(text, script)}
    return [wording for folded, wording in by_folded.items() if folded != fold(text)]


def _wordings(text: str, script: str) -> Iterator[str]:
    for conversion in _CONVERSIONS.get(script, ()):
        yield (wording := _converter(conversion).convert(text))
        for mainland, regional in _FURTHER_TERMS:
            old, new = (regional, mainland) if script == "zh-hans" else (mainland, regional)
            wording = fold(wording).replace(fold(old), new) if fold(old) in fold(wording) else wording
        yield wording


@cache
def _converter(conversion: str) -> Any:
    from opencc import OpenCC

    return OpenCC(conversion)
