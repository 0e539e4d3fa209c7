"""Reads the title, body and fields of any Scrapy item, and turns their values into what the store can keep."""

import math
import re
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from enum import Enum
from typing import Any

from itemadapter import ItemAdapter

from engine.crawl.item_edits import ItemContent
from engine.extract.interface import MAX_TEXT_LENGTH

_LONGEST_MESSAGE = 300
_NOT_STORABLE = re.compile("[\0\ud800-\udfff]")  # PostgreSQL refuses NUL, and UTF-8 has no lone surrogates


def read_content(item: Any, further: Mapping[str, Any] | None = None) -> ItemContent:
    """Read an item's title, body and fields. `further` holds extra fields, which the item's own `fields` override."""
    adapter = ItemAdapter(item)
    own = adapter.get("fields") or {}
    fields = {**(further or {}), **(own if isinstance(own, Mapping) else {"fields": own})}
    body = text_of(adapter.get("body"))[:MAX_TEXT_LENGTH]
    return ItemContent(text_of(adapter.get("title")), body, _json_value(fields))


def text_of(value: Any) -> str:
    """An item's value as text. A list, as item loaders and `getall()` give, becomes one line for each entry."""
    if isinstance(value, list | tuple):
        return "\n".join(map(text_of, value))
    text = value.decode(errors="replace") if isinstance(value, bytes) else "" if value is None else str(value)
    return _NOT_STORABLE.sub("\ufffd", text)


def message_of(error: BaseException) -> str:
    """An exception's text as one short line, for `why`."""
    return " ".join(text_of(error).split())[:_LONGEST_MESSAGE]


def _json_value(value: Any) -> Any:
    match value:
        case Enum():
            return _json_value(value.value)
        case None | bool():
            return value
        case int():
            return value if abs(value) < 2**63 else str(value)
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case date() | time():
            return value.isoformat()
        case Mapping():
            return {text_of(name): _json_value(part) for name, part in value.items()}
        case list() | tuple():
            return [_json_value(part) for part in value]
        case set() | frozenset():
            return sorted(map(_json_value, value), key=repr)
    return _json_value(ItemAdapter(value)) if ItemAdapter.is_item(value) else text_of(value)
