"""Recognises placeholder titles and descriptions, which a program wrote and not the author."""

import re

_PLACEHOLDER = re.compile(
    r"""\(?(untitled(\ \w+)?|anonymous|unspecified|unknown|none|no\ title|无标题|未命名|無標題)\W*\d*
    | (document|presentation|slide|book|layout|folie|diapositiva|文档|演示文稿|幻灯片|投影片|工作簿)\ ?\d+
    | (powerpoint|word)[\ -](presentation|document|präsentation|演示文稿|簡報)
    | microsoft\ (word|powerpoint|excel|visio)\ -\ .*
    | .+\.(docx?|dvi|indd|od[pst]|pdf|pptx?|qxd|rtf|tex|wps|xlsx?)
    | \S+\.(html?|md|txt) | about:blank
    | generated\ (by|using)\ python-\w+ | \w+\ digital\ camera | created\ with\ gimp
    | \W*""",
    re.IGNORECASE | re.VERBOSE,
)


def authored(text: str) -> str:
    """The text, or nothing if it is a placeholder."""
    return "" if _PLACEHOLDER.fullmatch(text.strip()[:1000]) else text
