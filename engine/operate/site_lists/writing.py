"""Writing sites as a list that `site import` reads back."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from engine.model import Site
from engine.operate.spreadsheet import write_csv
from engine.options import SiteOptions


def _given(site: Site) -> dict[str, Any]:
    return {"url": site.options.url, "name": site.name} | site.options.given()


def as_csv(sites: list[Site]) -> bytes:
    rows = [_given(site) for site in sites]
    used = {"url", "name"}.union(*rows)
    columns = [option for option in SiteOptions.model_fields if option in used]
    return write_csv([columns, *([_cell(row.get(column)) for column in columns] for row in rows)])


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        ambiguous = any("," in item or item.startswith('["') for item in value)
        return json.dumps(value, ensure_ascii=False) if ambiguous else ",".join(value)
    if isinstance(value, float):
        return format(Decimal(repr(value)), "f").removesuffix(".0")
    return value


def as_toml(sites: list[Site]) -> bytes:
    """Write sites as TOML. The options are strings, numbers and lists of strings, which TOML and JSON write alike."""
    tables = (
        "[[site]]\n" + "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in row.items())
        for row in map(_given, sites)
    )
    return "\n".join(tables).encode()


WRITERS: dict[str, Callable[[list[Site]], bytes]] = {"csv": as_csv, "toml": as_toml}
