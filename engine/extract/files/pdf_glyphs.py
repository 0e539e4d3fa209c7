"""Repairs the text of a PDF page by where its glyphs are drawn: accents that stand apart, and right-to-left text."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby

import pypdfium2 as pdfium
from pypdfium2 import raw

# TeX draws an accent as a glyph of its own. These are those glyphs, and the combining marks that they stand for.
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_DOTTED = {"ı": "i", "ȷ": "j"}
# A backtick is mostly a quotation mark, so it is looked at only where it may stand on a vowel.
_MAYBE_ACCENT = re.compile(f"[{''.join(_ACCENTS).lstrip('`')}]|`[aeiouıAEIOU\\s]")
# PDFium may put the accent of a capital at the end of the line, since it is drawn higher.
_ACCENT_DISTANCE = 150

# Letters and punctuation of Hebrew, Arabic, Syriac, Thaana and N'Ko, without the digits.
_RTL = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RTL_CHARACTER = re.compile(f"[{_RTL}]")
_LTR_LETTER = rf"[^\W\d_{_RTL}]"
_RTL_RUN = re.compile(rf"[{_RTL}](?:(?:(?!{_LTR_LETTER}).)*[{_RTL}])?")
_LTR_RUN = re.compile(rf"{_LTR_LETTER}(?:[^{_RTL}]*[^\W_{_RTL}])?|\d+(?:[-.,:/\u066b\u066c]\d+)*")
_LAM_ALEF = re.compile("^\u0644([\u0622\u0623\u0625\u0627])$")
_WIDEST_GAP = 0.08  # between the letters of one word, as a share of the line's height
_BROKEN_HYPHEN = 2  # PDFium's code for a hyphen at the end of a line, which it gives as U+FFFE in text


@dataclass(slots=True)
class _Glyph:
    text: str
    left: float
    bottom: float
    right: float
    top: float

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.bottom + self.top) / 2

    @property
    def is_mark(self) -> bool:
        return all(map(unicodedata.combining, self.text))


def page_text(page: pdfium.PdfTextPage, part: range | None = None) -> str:
    """The text of a page, or of a range of its characters, as a reader would type it."""
    part = part or range(page.count_chars())
    text = str(page.get_text_range(part.start, len(part)))
    if not _MAYBE_ACCENT.search(text) and not _RTL_CHARACTER.search(text):
        return text  # Looking at each glyph would take several times as long.
    glyphs = _glyphs(page, part)
    _attach_accents(glyphs)
    lines = groupby(glyphs, key=lambda glyph: glyph.text in ("\r", "\n"))
    text = "".join(_line_text(list(line)) for _, line in lines)
    # PDFium gives a character beyond the basic plane as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _glyphs(page: pdfium.PdfTextPage, part: range) -> list[_Glyph]:
    glyphs, box = [], raw.FS_RECTF()
    for index in part:
        code = raw.FPDFText_GetUnicode(page.raw, index)
        raw.FPDFText_GetLooseCharBox(page.raw, index, box)
        text = "\ufffe" if code == _BROKEN_HYPHEN else chr(code)
        glyphs.append(_Glyph(text, box.left, box.bottom, box.right, box.top))
    return glyphs


def _attach_accents(glyphs: list[_Glyph]) -> None:
    """Join each accent with the letter that it is drawn on."""
    for at, accent in enumerate(glyphs):
        if accent.text not in _ACCENTS:
            continue
        nearby = range(max(at - _ACCENT_DISTANCE, 0), min(at + _ACCENT_DISTANCE, len(glyphs)))
        letters = [index for index in nearby if _is_under(glyphs[index], accent)]
        if not letters:
            continue
        index = min(letters, key=lambda index: abs(glyphs[index].y - accent.y))
        letter = glyphs[index]
        letter.text = unicodedata.normalize("NFC", _DOTTED.get(letter.text, letter.text) + _ACCENTS[accent.text])
        accent.text = ""
        # PDFium may have taken the step back from the accent to its letter for a space.
        between = glyphs[min(at, index) + 1 : max(at, index)]
        if all(glyph.text.isspace() and glyph.left == glyph.right for glyph in between) and index > at:
            for glyph in between:
                glyph.text = ""


def _is_under(letter: _Glyph, accent: _Glyph) -> bool:
    drawn_on = letter.left < accent.x < letter.right and letter.bottom < accent.y < letter.top
    return drawn_on and letter.text.isalpha() and letter.text not in _ACCENTS


def _line_text(line: list[_Glyph]) -> str:
    """A line's text in reading order.

    PDFium gives right-to-left text forwards or backwards, depending on the program that wrote the file.

    So such a line is put into the order in which it is drawn, from left to right, and from there into reading order.
    """
    text = "".join(glyph.text for glyph in line)
    if not _RTL_CHARACTER.search(text) or _runs_upwards(line):
        return text
    drawn = " ".join(map(_letters_as_drawn, _words_as_drawn(line)))
    if len(_RTL_CHARACTER.findall(drawn)) >= len(re.findall(_LTR_LETTER, drawn)):
        return _right_to_left(drawn)
    return _RTL_RUN.sub(lambda run: _right_to_left(run[0]), drawn)


def _runs_upwards(line: list[_Glyph]) -> bool:
    xs, ys = zip(*((glyph.x, glyph.y) for glyph in line if not glyph.text.isspace()), strict=True)
    return max(ys) - min(ys) > max(xs) - min(xs)


def _words_as_drawn(line: list[_Glyph]) -> list[list[_Glyph]]:
    """The line's words from left to right. PDFium may put a space beside a vowel mark, which is taken out again."""
    pieces = [list(piece) for blank, piece in groupby(line, key=lambda glyph: glyph.text.isspace()) if not blank]
    words: list[list[_Glyph]] = []
    for piece in sorted(pieces, key=lambda piece: min(glyph.x for glyph in piece)):
        if words and _are_one_word(words[-1], piece):
            words[-1] += piece
        else:
            words.append(piece)
    return words


def _are_one_word(left: list[_Glyph], right: list[_Glyph]) -> bool:
    if not any(glyph.is_mark for glyph in left + right):
        return False
    ends, starts = [one.right for one in left if not one.is_mark], [one.left for one in right if not one.is_mark]
    return not ends or not starts or min(starts) - max(ends) < _WIDEST_GAP * (right[0].top - right[0].bottom)


def _letters_as_drawn(word: list[_Glyph]) -> str:
    """A word's letters from left to right.

    The letters of a ligature share one place. PDFium gives them from the left, but lam with alef either way.
    """
    places = groupby(sorted(word, key=lambda glyph: glyph.x), key=lambda glyph: glyph.x)
    return "".join(_LAM_ALEF.sub("\\1\u0644", "".join(glyph.text for glyph in place)) for _, place in places)


def _right_to_left(drawn: str) -> str:
    """Read from the right. Numbers and Latin words within the text still run from the left."""
    return _LTR_RUN.sub(lambda run: run[0][::-1], drawn[::-1])
