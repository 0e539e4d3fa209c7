"""Hits as a spreadsheet, with a column for each of their fields."""

import json
from typing import Any

from engine.operate.spreadsheet import write_csv
from engine.search.results import Hit


def hits_csv(hits: list[Hit]) -> bytes:
    names = list(dict.fromkeys(name for hit in hits for name in hit.fields))
    rows = ([hit.url, hit.title, hit.site, *(_cell(hit.fields.get(name)) for name in names)] for hit in hits)
    return write_csv([["url", "title", "site", *names], *rows])


def _cell(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
