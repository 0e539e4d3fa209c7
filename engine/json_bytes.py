"""JSON as UTF-8, for the large values that are written for every page."""

import json
from typing import Any

from pydantic_core import PydanticSerializationError, to_json


def dump(value: Any) -> bytes:
    """Several times as fast as `json.dumps`. A lone surrogate, which UTF-8 can't hold, becomes a question mark."""
    try:
        return to_json(value)
    except PydanticSerializationError:
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")
