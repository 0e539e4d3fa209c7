"""Values as people read them: the filters of the templates."""

import time
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from urllib.parse import unquote, urlsplit

from jinja2 import pass_context
from jinja2.runtime import Context
from markupsafe import Markup, escape

from engine.errors import printable
from engine.search.results import Span
from engine.web.language import NAMES, translate

_SPANS = ((86400, "{n} d"), (3600, "{n} h"), (60, "{n} min"), (1, "{n} s"))


def marked(text: str, spans: Iterable[Span]) -> Markup:
    """Escaped text, with each span, or run of spans, in a <mark>."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if (start := max(start, done)) < end:
            parts += [escape(text[done:start]), Markup("<mark>{}</mark>").format(text[start:end])]
            done = end
    return Markup().join([*parts, text[done:]]).replace(Markup("</mark> <mark>"), " ")


def readable(url: str) -> str:
    return printable(unquote(url))


def trail(url: str) -> list[str]:
    """The folders and the file of a URL."""
    parts = urlsplit(url)
    rest = parts.path + (f"?{parts.query}" if parts.query else "") + (f"#{parts.fragment}" if parts.fragment else "")
    return [readable(step) for step in rest.split("/") if step]


def number(value: float | None) -> str:
    return "–" if value is None else f"{value:,.0f}"


def size(count: float) -> str:
    for power, unit in ((30, "GB"), (20, "MB"), (10, "KB")):
        if (scaled := count / 2**power) >= 1:
            return f"{scaled:.{1 if scaled < 10 else 0}f} {unit}"
    return f"{count:.0f} B"


def lookup(key: str, names: Mapping[str, str]) -> str:
    return names.get(key, key)


def language_name(tag: str) -> str:
    code, _, region = tag.partition("-")
    return NAMES.get(tag) or (f"{NAMES[code]} ({region})" if code in NAMES else tag)


def _moment(value: float | str) -> datetime:
    return datetime.fromisoformat(value) if isinstance(value, str) else datetime.fromtimestamp(value, UTC)


@pass_context
def day(context: Context, value: float | str) -> str:
    moment = _moment(value)
    if context["hl"] == "zh":
        return f"{moment.year}年{moment.month}月{moment.day}日"
    return f"{moment.day} {moment:%b %Y}"


@pass_context
def minute(context: Context, value: float | str) -> str:
    return f"{day(context, value)} {clock(value)}"


def clock(value: float | str) -> str:
    return f"{_moment(value):%H:%M} UTC"


@pass_context
def duration(context: Context, seconds: float) -> str:
    unit, text = next((span for span in _SPANS if seconds >= span[0]), _SPANS[-1])
    return translate(context["hl"], text).format(n=round(seconds / unit))


@pass_context
def ago(context: Context, at: float) -> str:
    return translate(context["hl"], "{time} ago").format(time=duration(context, max(0, time.time() - at)))


FILTERS = {
    function.__name__: function
    for function in (marked, readable, trail, number, size, lookup, language_name, day, minute, clock, duration, ago)
}
