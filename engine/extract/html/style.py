"""The little CSS that extraction reads: inline styles, and rules for one class or id."""

import re
from collections.abc import Iterator
from functools import lru_cache

Style = dict[str, str]

_LENGTH = re.compile(r"(-?(?:\d+\.?\d*|\.\d+))(px|pt|r?em|%|)")
_PIXELS_PER = {"": 1.0, "px": 1.0, "pt": 4 / 3, "em": 16.0, "rem": 16.0, "%": 0.16}
_NAMED_COLOURS = {"white": "#fff", "black": "#000", "red": "#f00", "blue": "#00f", "yellow": "#ff0"}
_COMMENT = re.compile(r"/\*.*?(\*/|$)", re.DOTALL)
_ONE_NAME = re.compile(r"[.#][\w-]+")


@lru_cache(maxsize=1024)
def declarations(written: str) -> Style:
    pairs = (part.partition(":") for part in written.lower().replace("!important", "").split(";"))
    return {name.strip(): value.strip() for name, colon, value in pairs if colon}


def simple_rules(sheet: str) -> Iterator[tuple[str, Style]]:
    """Rules like `.name {...}`. Those within @media and the like apply only sometimes, and are left out."""
    depth = 0
    for piece in _COMMENT.sub("", sheet).split("}"):
        *selectors, body = piece.split("{")
        if depth == 0 and len(selectors) == 1:
            for selector in map(str.strip, selectors[0].split(",")):
                if _ONE_NAME.fullmatch(selector):
                    yield selector, declarations(body)
        depth = max(depth + len(selectors) - 1, 0)


def pixels(length: str) -> float | None:
    match = _LENGTH.fullmatch(length[:30])
    return float(match[1]) * _PIXELS_PER[match[2]] if match else None


def colour(written: str) -> tuple[int, ...] | None:
    """The red, green and blue of a CSS colour, or None if it is written in a way that is not read here."""
    written = _NAMED_COLOURS.get(written, written)
    if match := re.fullmatch(r"#?([0-9a-f]{6})|#([0-9a-f]{3})", written):
        return tuple(bytes.fromhex(match[1] or "".join(digit * 2 for digit in match[2])))
    match = re.fullmatch(r"rgb\( *(\d{1,3})[ ,]+(\d{1,3})[ ,]+(\d{1,3}) *\)", written)
    return tuple(map(int, match.groups())) if match else None


def stands_out(style: Style) -> bool:
    """Whether the style gives bold or large type."""
    height = style.get("font-size", "")
    bold = style.get("font-weight") in ("bold", "bolder", "600", "700", "800", "900")
    return bold or height.endswith(("large", "larger")) or (pixels(height) or 0) >= 19
