"""Converts the HTML of one block with markdownify."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from markdownify import ATX, MarkdownConverter

from engine.extract.markdown.syntax import escape_inline, escape_line, fenced, link

_SCHEMES = ("http:", "https:", "mailto:", "tel:", "ftp:")
_EMPHASIS = {"b", "strong", "i", "em"}
_WHITE_SPACE = re.compile(r"\s+")
_CODE_END = "\ufdd0"  # a Unicode noncharacter, which follows each code span until the whole block is converted
_TOUCHING_CODE = re.compile(f"(?<!`)`{_CODE_END}`(?!`)")
_TEXT_END = "\ufdd1"  # another, which follows a text whose last sign could start markup with what comes next
_ACCIDENTAL_MARKUP = re.compile(rf"\]{_TEXT_END}(?=[(:])|!{_TEXT_END}(?=\[)")


class Converter(MarkdownConverter):
    """Makes links absolute, escapes less than the library would, and keeps code exactly as it is."""

    def __init__(self, base_url: str) -> None:
        super().__init__(heading_style=ATX, bullets="-", wrap=True, wrap_width=None)
        self._base_url = base_url

    def convert(self, html: str) -> str:
        """Convert HTML to Markdown.

        Two code spans that touch become one, or their backticks would read as one delimiter. A sign at the end of one
        text is escaped if it would make a link or a picture with the next.
        """
        markdown = super().convert(html.replace(_CODE_END, "").replace(_TEXT_END, ""))
        markdown = _ACCIDENTAL_MARKUP.sub(r"\\\g<0>", markdown).replace(_TEXT_END, "")
        markdown = _TOUCHING_CODE.sub("", markdown)
        return markdown.replace(f"{_CODE_END}`", " `").replace(_CODE_END, "")

    def process_text(self, el: Any, parent_tags: set[str]) -> str:
        text: str = super().process_text(el, parent_tags)  # type: ignore[misc]
        if "_noformat" in parent_tags:
            return text
        begins_line = el.previous_sibling is None or el.previous_sibling.name == "br"
        text = escape_line(text) if begins_line and "_inline" not in parent_tags else escape_inline(text)
        return text + _TEXT_END if text.endswith(("]", "!")) else text

    def escape(self, text: str, parent_tags: set[str]) -> str:
        """Escape nothing here. `process_text` does the escaping, since it knows where a line begins."""
        return text

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        url = self._absolute(el.get("href"))
        if not url or not text.strip() or "_noformat" in parent_tags:
            return text
        return " " * text.startswith(" ") + link(_one_line(text), url) + " " * text.endswith(" ")

    def convert_img(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Convert an image. One with no alt text is left out."""
        alt, url = escape_inline(_one_line(el.get("alt") or "")), self._absolute(el.get("data-src") or el.get("src"))
        return f"!{link(alt, url)}" if alt and url else alt

    def convert_video(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return text

    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return f"\n\n{fenced(el.get_text(), el.get('data-language') or '')}\n\n"

    def convert_sup(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Write a superscript with a caret. Without it, ten cubed would read as 103."""
        return f"^{text.strip()}" if re.fullmatch(r"[-−+]?\d+|\w", text.strip()) else text

    def convert_em(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return _emphasised(text, "*", parent_tags)

    def convert_b(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return _emphasised(text, "**", parent_tags)

    def convert_dd(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """Write a definition as ordinary text, since CommonMark has no definition lists."""
        return f" {text.strip()} " if "_inline" in parent_tags else f"\n\n{text.strip()}\n\n"

    convert_i, convert_strong = convert_em, convert_b
    convert_summary = convert_figcaption = convert_address = convert_option = convert_dt = convert_dd
    convert_header = convert_footer = convert_aside = convert_button = convert_dd

    def convert_code(self, el: Any, text: str, parent_tags: set[str]) -> str:
        span: str = super().convert_code(el, text, parent_tags)  # type: ignore[misc]
        return span + _CODE_END if span.endswith("`") and "_noformat" not in parent_tags else span

    convert_kbd = convert_samp = convert_code

    def convert_tt(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return text if el.find(True) else self.convert_code(el, _WHITE_SPACE.sub(" ", el.get_text()), parent_tags)

    def _absolute(self, href: str | None) -> str | None:
        with suppress(ValueError):
            if href and (url := urljoin(self._base_url, href.strip())).lower().startswith(_SCHEMES):
                return url
        return None


def _emphasised(text: str, marker: str, parent_tags: set[str]) -> str:
    """Add emphasis markers, unless the text is nested, spans lines, or has punctuation at an end, where they often
    fail.
    """
    words = text.strip()
    if "_noformat" in parent_tags or parent_tags & _EMPHASIS or "\n" in words:
        return text
    return text.replace(words, marker + words + marker) if words[:1].isalnum() and words[-1].isalnum() else text


def _one_line(text: str) -> str:
    return " ".join(text.split())
