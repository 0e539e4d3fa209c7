"""Prints JSON with its control characters escaped, so that crawled text can't send commands to a terminal."""

import json
from typing import Any

# JSON leaves these as they are, and a terminal would act on them.
_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]}


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2).translate(_ESCAPES))
