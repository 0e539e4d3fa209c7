"""The language of a text. Scripts and English function words settle most cases without loading a model."""

import re
from functools import cache
from typing import Any

from engine.extract.strings import beyond_ascii, word_set

_SLICE = 300
_SLICES = 8
_CLEAR_WORDS = 10
_ENGLISH = word_set("the of and that this with from are not be by which you it or when can has have if its their into")
# These are also common words of other languages, so they only count beside one of the above.
_ALSO_ENGLISH = word_set("a an as at for in is on to was we all")
# Prose in another language has letters beyond ASCII, or some of these.
_NOT_ENGLISH = word_set(
    "af ang att av che com con da dan das dat de del della den der des det di die du een ein eine el en er est et eta",
    "het ik il ini ist itu je jest ke kwa la las le les los mga mit na ng nicht nie niet och og op para pe por que se",
    "si sie sind su te um un una und une untuk van von voor ya yang za zu",
)
_NOT_LATIN = word_set("am ar be bg bn el fa gu he hi hy ja ka kk km kn ko ml mr ru ta te th uk ur zh")

_HAN = re.compile("[\u3400-\u9fff]+")
_KANA = re.compile("[\u3041-\u30fa]+")
_HANGUL = re.compile("[\uac00-\ud7a3]+")
_OTHER_LETTERS = re.compile("[\xc0-\xd6\xd8-\xf6\xf8-\u1fff]+")
# Four lower-case words in a row: sentences, and not code, names or menus.
_PROSE = re.compile(" ((?:[a-z'\xdf-\u1fff’]++[,.]?+ ){4,}+)")
_WORD = re.compile("[A-Za-z\xc0-\u1fff]{2,}")


def detect_language(text: str, declared: str | None = None) -> str | None:
    """A tag such as en or zh-Hant. What the author declared counts only where the text is not clear."""
    claimed = _tag(declared or "")
    sample = _sample(text)
    prose = "".join(_PROSE.findall(f" {sample} ")).split()
    non_ascii = beyond_ascii(sample)
    if non_ascii and (language := _east_asian(sample, non_ascii, len(prose), claimed)):
        return language
    letters = _count(_OTHER_LETTERS, non_ascii) / len(sample) if non_ascii else 0
    if letters < 0.1 and _is_english(prose):
        return "en"
    if not _WORD.search(sample):
        return claimed
    if claimed and claimed[:2] in _NOT_LATIN and letters < 0.1:
        claimed = None  # It names a script that the text is not in.
    looks_foreign = letters > 0.02 or _count_foreign(prose) > len(prose) * 0.05
    if (looks_foreign and not claimed) or letters > 0.3:
        return _classify(sample, claimed)
    if len(prose) >= _CLEAR_WORDS and (looks_foreign or claimed not in (None, "en")):
        return _classify(" ".join(prose), claimed)
    return claimed or "en"


def detect_second_language(text: str) -> str | None:
    """The other language of a text that is mostly English, as a page is while its translation is unfinished."""
    if not _may_be_foreign(sample := _sample(text)):
        return None
    doubtful = filter(_may_be_foreign, sample.split("\n"))
    lines = ("".join(_PROSE.findall(f" {line} ")).split() for line in doubtful)
    foreign = (words for words in lines if _count_foreign(words) > len(words) * 0.15 and not _is_english(words))
    prose = [word for words in foreign for word in words]
    language = _classify(" ".join(prose), None) if len(prose) >= _CLEAR_WORDS else None
    return None if language == "en" else language


def _may_be_foreign(text: str) -> bool:
    """A cheap test that spares most English pages and lines the search for prose."""
    return not (text.isascii() and _NOT_ENGLISH.isdisjoint(text.split()))


def _count_foreign(words: list[str]) -> int:
    return sum(word in _NOT_ENGLISH or not word.isascii() for word in words)


def _tag(declared: str) -> str | None:
    """A declared language such as pt-BR, as one of the tags that detection gives."""
    language, *rest = re.split("[-_,]", declared.strip().lower())
    if language == "zh":
        traditional = "hans" not in rest and not {"hant", "tw", "hk", "mo"}.isdisjoint(rest)
        return "zh-Hant" if traditional else "zh-Hans"
    language = {"nb": "no", "iw": "he", "in": "id"}.get(language, language)
    return language if re.fullmatch("[a-z]{2}", language) else None


def _sample(text: str) -> str:
    """A sample for language detection: slices from all over the text, with a space on each side of a line break."""
    if len(text) <= _SLICE * _SLICES:
        return text.replace("\n", " \n ")
    step = len(text) // _SLICES
    return "\n".join(text[at * step : at * step + _SLICE] for at in range(_SLICES)).replace("\n", " \n ")


def _count(script: re.Pattern[str], text: str) -> int:
    return sum(map(len, script.findall(text)))


def _east_asian(sample: str, non_ascii: str, prose_words: int, claimed: str | None) -> str | None:
    """Chinese, Japanese or Korean, if their characters outweigh the text in Latin letters."""
    han = "".join(_HAN.findall(non_ascii))
    kana, hangul = _count(_KANA, non_ascii), _count(_HANGUL, non_ascii)
    if not (characters := len(han) + kana + hangul):
        return None
    # Technical writing is full of Latin code and names, which count for far less than Latin sentences.
    latin = len(_WORD.findall(sample)) * 0.25
    # A page that is half translated is in the language that its author says.
    if characters < latin + (0 if (claimed or "")[:2] in ("zh", "ja", "ko") else prose_words):
        return None
    if hangul > max(kana, characters * 0.3):
        return "ko"
    if kana > characters * 0.1 or (claimed == "ja" and len(han) < 20):
        return "ja"
    # GB2312 can't encode most traditional characters, nor Big5 most simplified ones.
    simplified, traditional = (len(han.encode(charset, "ignore")) for charset in ("gb2312", "big5"))
    if simplified == traditional:
        return "zh-Hant" if claimed == "zh-Hant" else "zh-Hans"
    return "zh-Hans" if simplified > traditional else "zh-Hant"


def _is_english(words: list[str]) -> bool:
    sure = sum(map(_ENGLISH.__contains__, words))
    return sure > len(words) * 0.05 and sure + sum(map(_ALSO_ENGLISH.__contains__, words)) > len(words) * 0.15


def _classify(text: str, claimed: str | None) -> str:
    """The language by a statistical model, which takes a while to load."""
    # Three-letter codes are left out. They are dialects and creoles, which the model often reports wrongly.
    ranked = [(language, chance) for language, chance in _model().rank(text) if len(language) == 2]
    best, confidence = ranked[0]
    # Close relatives, such as Danish and Norwegian, are better told apart by the author.
    if claimed and dict(ranked).get(claimed, 0) > confidence * 0.1:
        return claimed
    return "zh-Hans" if best == "zh" else str(best)


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
