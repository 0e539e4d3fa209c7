"""Ranges in URLs and names, as a shell writes them: {a..z}, {1..20} and {01..20}."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from engine.errors import BadInput

MAX_LENGTH = 2000

_RANGE = re.compile(r"(\{(?:[0-9]{1,18}\.\.[0-9]{1,18}|[a-z]\.\.[a-z]|[A-Z]\.\.[A-Z])\})")


def count(values: dict[str, Any]) -> int:
    """How many sites an entry stands for, without making any."""
    url = str(values.get("url", ""))
    ranges = _RANGE.findall(url)
    if re.search("[{}]", _RANGE.sub("", url)):
        raise BadInput("Write a range like {a..z} or {01..20}. A brace that belongs to the URL is %7B or %7D.")
    if ranges and len(url) + len(str(values.get("name", ""))) > MAX_LENGTH:
        raise BadInput(f"With a range, the URL and the name may have {MAX_LENGTH:,} characters at most.")
    if ranges and values.get("name") and _RANGE.findall(str(values["name"])) != ranges:
        raise BadInput(f"These sites can't share one name. Leave it out, or put {' and '.join(ranges)} in it too.")
    return math.prod(len(_steps(written)[0]) for written in ranges)


def expand(values: dict[str, Any]) -> Iterator[dict[str, Any]]:
    ranges = _RANGE.findall(str(values.get("url", "")))
    if not ranges:
        yield values
        return
    templates = {option: _RANGE.split(str(values[option])) for option in ("url", "name") if values.get(option)}
    for chosen in product(*(map(spell, steps) for steps, spell in map(_steps, ranges))):
        for parts in templates.values():
            parts[1::2] = chosen
        yield values | {option: "".join(parts) for option, parts in templates.items()}


def _steps(written: str) -> tuple[range, Callable[[int], str]]:
    """A range's numbers, and how to spell each."""
    ends = written.strip("{}").split("..")
    first, last = (ord(end) if end.isalpha() else int(end) for end in ends)
    steps = range(first, last + 1) if first <= last else range(first, last - 1, -1)
    if ends[0].isalpha():
        return steps, chr
    padded = any(len(end) > 1 and end.startswith("0") for end in ends)
    return steps, lambda number: str(number).zfill(max(map(len, ends)) if padded else 0)
