"""Recognises the links that would end the crawler's session on a site with a login."""

import re
from urllib.parse import unquote

# Each of these must be a whole part of the URL, so an article such as /help/how-to-log-out is not one.
_ACTION = re.compile(
    r"(do|user|app)?[-_]?((log|sign)[-_ ]?out|log[-_ ]?off|end[-_]?session)|(安全)?(退出|登出|注销)(登[录錄入])?", re.I
)
_ENDS_IN_ACTION = re.compile(r"(\w*_)?(logout|signout|logoff)(_?(user|all|action|servlet|handler))?", re.I)
_PARTS = re.compile(r"[/?&=;:.#!]")
# "Sign-off" more often means an approval, so it counts only where a site keeps its account actions.
_SIGN_OFF = re.compile(r"(^|(accounts?|auth|users?|sessions?)/|[?=])sign[-_]?off(\.\w+|/)?([?&]|$)", re.I)
# A link's text may name the user, or begin with an icon.
_TEXT = re.compile(rf"\W*(?:{_ACTION.pattern})\W*(\(.*\)|（.*）)?", re.I)


def signs_out(url: str) -> bool:
    path_and_query = unquote(url.split("/", 3)[3])
    parts = _PARTS.split(path_and_query)
    named = any(_ACTION.fullmatch(part) or _ENDS_IN_ACTION.fullmatch(part) for part in parts)
    return named or _SIGN_OFF.search(path_and_query) is not None


def says_sign_out(anchor_text: str) -> bool:
    return any(_TEXT.fullmatch(line) for line in anchor_text.splitlines())
