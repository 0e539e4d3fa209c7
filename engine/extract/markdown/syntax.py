"""Writes text so that Markdown shows it as it is."""

import re
from urllib.parse import quote

# Only what could be read as markup is escaped, so that snake_case and a * b stay easy to read and to search.
_INLINE_MARKUP = re.compile(
    r"""` | \\(?![^\W_]|[ ]) | (?<![ ])\* | \*(?![ ]) | (?<!\w)_++ | (?<!_)_++(?!\w) | ~(?=~)
    | <(?=[A-Za-z/!?]|$) | &(?=\#?\w+;) | \](?=[(:])""",
    re.VERBOSE,
)
_BLOCK_MARKUP = re.compile(r"^(\s*(?:\d{1,9}(?=[.)](?:\s|$))|(?=>|(?:#{1,6}|[-+*])(?:\s|$)|[-=]+\s*$)))")


def escape_inline(text: str) -> str:
    return _INLINE_MARKUP.sub(lambda markup: "".join(f"\\{character}" for character in markup[0]), text)


def escape_line(text: str) -> str:
    """Escape text that begins a line, where it could also open a heading, a list or a quotation."""
    return _BLOCK_MARKUP.sub(r"\1\\", escape_inline(text))


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def link(label: str, url: str) -> str:
    """A Markdown link. `label` is Markdown already, and its brackets are escaped unless they are in pairs."""
    if label.count("[") != label.count("]") and "`" not in label:
        label = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", label)
    return f"[{label}]({quote(url, safe='%/:?#[]@!$&*+,;=~', errors='replace')})"
