"""The language of the pages. Their English text is the key to its translation in zh.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from fastapi import Request

COOKIE = "orbweave_language"
LANGUAGES = {"en": "English", "zh": "中文"}
TAGS = {"en": "en", "zh": "zh-Hans"}

_TAG = re.compile(r"[A-Za-z]{2,3}(-[A-Za-z0-9]{2,8}){0,2}")
_MOST_PREFERRED = 10

# Each in its own script, as its readers know it.
NAMES = {
    "ar": "العربية",
    "da": "Dansk",
    "de": "Deutsch",
    "en": "English",
    "es": "Español",
    "fr": "Français",
    "it": "Italiano",
    "ja": "日本語",
    "ko": "한국어",
    "nl": "Nederlands",
    "pl": "Polski",
    "pt": "Português",
    "ru": "Русский",
    "sv": "Svenska",
    "tr": "Türkçe",
    "vi": "Tiếng Việt",
    "zh": "中文",
    "zh-Hans": "简体中文",
    "zh-Hant": "繁體中文",
}


def language(request: Request) -> str:
    """The first that we have of: the URL's `hl`, the saved choice, and the browser's languages."""
    return next((code for tag in preferred(request) if (code := tag.partition("-")[0]) in LANGUAGES), "en")


def preferred(request: Request) -> tuple[str, ...]:
    """The languages that the viewer reads, the best first, whether or not these pages have them."""
    accepted = (tag.partition(";")[0].strip() for tag in request.headers.get("accept-language", "").split(","))
    wishes = (request.query_params.get("hl"), request.cookies.get(COOKIE), *accepted)
    return tuple(dict.fromkeys(wish.lower() for wish in wishes if wish and _TAG.fullmatch(wish)))[:_MOST_PREFERRED]


@cache
def chinese() -> dict[str, str]:
    return tomllib.loads((files("engine.web") / "zh.toml").read_text("utf-8"))


def translate(code: str, text: str) -> str:
    return chinese().get(text, text) if code == "zh" else text
