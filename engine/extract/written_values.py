"""Numbers and dates as people write them. The libraries are slow to import, so plain forms are read without them."""

import math
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

_LONGEST = 200  # characters: the first number or date in a longer text is unlikely to be the one that is meant

_PLAIN_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_DIGITS = re.compile(r"\d(?:[\d.,]*\d)?")
# The mark in 1.299 or 1,299 may part thousands or begin the decimals.
_AMBIGUOUS = re.compile(r"(\d{1,3})([.,])\d{3}")
_MINUS = re.compile(r"(?:^|[\s:(])[-−][^\w\s]?$")
_MYRIADS = {"万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8}
_DECIMAL_POINT_LANGUAGES = ("en", "zh", "ja", "ko", "he", "th", "hi", "ar", "ms")

_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})\s*[年년]\s*(\d\d?)\s*[月월](?:\s*(\d\d?)(?!\d))?")
_DOTTED = re.compile(r"(?<![\d.])\d\d?\.\s?\d\d?\.\s?\d{4}")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)|\d\d?[./-]\d\d?[./-]\d\d")
# Tried after the page's own language. Trying all that the library knows takes seconds.
_DATE_LANGUAGES = ("en", "de", "fr", "es", "it", "pt", "nl", "ru")
_DATE_SETTINGS = {
    "PARSERS": ["absolute-time"],  # "yesterday" would depend on when the page is read
    "REQUIRE_PARTS": ["year"],
    "PREFER_DAY_OF_MONTH": "first",
    "PREFER_MONTH_OF_YEAR": "first",
    "TIMEZONE": "UTC",
    "RETURN_AS_TIMEZONE_AWARE": True,
}


def plain_number(text: str) -> float | None:
    """A number as programs write it, with a decimal point and nothing around it."""
    return float(text) if _PLAIN_NUMBER.fullmatch(text) and math.isfinite(float(text)) else None


def read_number(written: str, language: str | None = None) -> float | None:
    """The first number in a text such as "1.299,00 €" or "¥1,299". The language tells 1.299 kg from 1,299 kg."""
    text = unicodedata.normalize("NFKC", written).strip().replace("’", "'")
    decimal_mark = "." if (language or "en").partition("-")[0] in _DECIMAL_POINT_LANGUAGES else ","
    digits = _DIGITS.search(text)
    if len(text) > _LONGEST or not digits:
        return None
    ambiguous = _AMBIGUOUS.fullmatch(digits[0])
    if (number := plain_number(text)) is not None and not (ambiguous and decimal_mark == ","):
        return number

    from price_parser import parse_price

    text = text.replace("%", " ")
    price = parse_price(text)
    # Money hardly ever has three decimals, so the library takes the mark to part thousands.
    if ambiguous and (ambiguous[1] == "0" or (ambiguous[2] == decimal_mark and not price.currency)):
        price = parse_price(text, decimal_separator=ambiguous[2])
    if price.amount is None:
        return None
    sign = -1 if _MINUS.search(text[: digits.start()]) else 1
    return float(sign * price.amount * _MYRIADS.get(text[digits.end() :].lstrip()[:1], 1))


def iso_date(text: str) -> float | None:
    """Seconds since the epoch of a date in ISO 8601. Without a zone, it is in UTC."""
    with suppress(ValueError, OverflowError):
        return _seconds(datetime.fromisoformat(text))
    return None


@lru_cache(maxsize=10_000)
def read_date(written: str, language: str | None = None) -> float | None:
    """Seconds since the epoch of the first date in a text such as "Posted on 5 March 2026" or "2026年3月5日"."""
    text = unicodedata.normalize("NFKC", written).strip()
    if len(text) > _LONGEST or not _YEAR.search(text):
        return None
    if (seconds := iso_date(text)) is not None:
        return seconds
    # The library raises errors of many kinds on odd text, and no page's text may stop the indexing of the others.
    with suppress(Exception):
        if parts := _YEAR_FIRST.search(text):
            return _seconds(datetime(int(parts[1]), int(parts[2]), int(parts[3] or 1)))
        if moment := _read_by_library(text, (language or "en").partition("-")[0]):
            return _seconds(moment)
    return None


def _read_by_library(text: str, language: str) -> datetime | None:
    from dateparser.data.languages_info import language_order
    from dateparser.date import DateDataParser
    from dateparser.search import search_dates

    languages = [one for one in dict.fromkeys([language, *_DATE_LANGUAGES]) if one in language_order]
    # The language decides whether 05/03/2026 has the day first. With dots it always has.
    order = "YMD" if re.match(r"\d{4}[-/.]", text) else "DMY" if _DOTTED.search(text) else None
    settings = _DATE_SETTINGS | ({"DATE_ORDER": order} if order else {})
    if whole := DateDataParser(languages, use_given_order=True, settings=settings).get_date_data(text).date_obj:
        return whole
    within = search_dates(text, languages[:1], settings | {"REQUIRE_PARTS": ["day", "month", "year"]})
    return within[0][1] if within else None


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0).astimezone(UTC).timestamp()
