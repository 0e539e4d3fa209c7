"""The language of a text. Scripts and English function words settle most cases without loading a model."""

import re
from functools import cache
from typing import Any

from engine.extract.strings import word_set

_SLICE = 600
_SLICES = 4
_CLEAR_WORDS = 10
_ENGLISH = word_set("the of and that this with from are not be by which you it or when can has have if its their into")
# These are also common words of other languages, so they only count beside one of the above.
_ALSO_ENGLISH = word_set("a an as at for in is on to was we all")
_NOT_LATIN = word_set("am ar be bg bn el fa gu he hi hy ja ka kk km kn ko ml mr ru ta te th uk ur zh")

_HAN = re.compile("[\u3400-\u9fff]+")
_KANA = re.compile("[\u3041-\u30fa]+")
_HANGUL = re.compile("[\uac00-\ud7a3]+")
_OTHER_LETTERS = re.compile("[\xc0-\xd6\xd8-\xf6\xf8-\u1fff]+")
# Four lower-case words in a row: sentences, and not code, names or menus.
_PROSE = re.compile("(?<= )(?:[a-z'\xdf-\u1fff’]+[,.]? ){4,}")
_WORD = re.compile("[A-Za-z\xc0-\u1fff]{2,}")


def detect_language(text: str, declared: str | None = None) -> str | None:
    """A tag such as en or zh-Hant. What the author declared counts only where the text is not clear."""
    claimed = _tag(declared or "")
    sample = _sample(text)
    prose = "".join(_PROSE.findall(f" {sample} ")).split()
    if not sample.isascii() and (language := _east_asian(sample, len(prose), claimed)):
        return language
    foreign = _count(_OTHER_LETTERS, sample)
    if foreign < len(sample) * 0.1 and _is_english(prose):
        return "en"
    if len(prose) >= _CLEAR_WORDS and (claimed != "en" or foreign or _ENGLISH.isdisjoint(prose)):
        return _classify(" ".join(prose) if foreign < len(sample) * 0.1 else sample, claimed)
    if foreign > len(sample) * (0.3 if claimed else 0.02):
        return _classify(sample, claimed)
    if not _WORD.search(sample):
        return claimed
    return claimed if claimed and (not sample.isascii() or claimed[:2] not in _NOT_LATIN) else "en"


def _tag(declared: str) -> str | None:
    language, *rest = re.split("[-_,]", declared.strip().lower())
    if language == "zh":
        traditional = "hans" not in rest and not {"hant", "tw", "hk", "mo"}.isdisjoint(rest)
        return "zh-Hant" if traditional else "zh-Hans"
    return language if re.fullmatch("[a-z]{2}", language) else None


def _sample(text: str) -> str:
    if len(text) <= _SLICE * _SLICES:
        return text.replace("\n", " \n ")
    step = len(text) // _SLICES
    return "\n".join(text[at * step : at * step + _SLICE] for at in range(_SLICES)).replace("\n", " \n ")


def _count(script: re.Pattern[str], text: str) -> int:
    return sum(map(len, script.findall(text)))


def _east_asian(sample: str, prose_words: int, claimed: str | None) -> str | None:
    han = "".join(_HAN.findall(sample))
    kana, hangul = _count(_KANA, sample), _count(_HANGUL, sample)
    characters = len(han) + kana + hangul
    # Technical writing is full of Latin code and names, which count for far less than Latin sentences.
    if not characters or characters < prose_words + len(_WORD.findall(sample)) * 0.25:
        return None
    if hangul > max(kana, characters * 0.3):
        return "ko"
    if kana > characters * 0.1 or (claimed == "ja" and len(han) < 20):
        return "ja"
    # Each script's national character set lacks the forms that are peculiar to the other.
    simplified, traditional = (len(han.encode(charset, "ignore")) for charset in ("gb2312", "big5"))
    if simplified == traditional:
        return "zh-Hant" if claimed == "zh-Hant" else "zh-Hans"
    return "zh-Hans" if simplified > traditional else "zh-Hant"


def _is_english(words: list[str]) -> bool:
    sure = sum(map(_ENGLISH.__contains__, words))
    return sure > len(words) * 0.05 and sure + sum(map(_ALSO_ENGLISH.__contains__, words)) > len(words) * 0.15


def _classify(text: str, claimed: str | None) -> str:
    ranked = _model().rank(text)
    best, confidence = ranked[0]
    # Close relatives, such as Danish and Norwegian, are better told apart by the author.
    if claimed and dict(ranked).get(claimed, 0) > confidence * 0.1:
        return claimed
    return str(best)


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
