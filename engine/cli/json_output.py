"""The option --json, and its output."""

import json
from typing import Annotated, Any

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# JSON leaves these as they are, and a terminal would act on them.
_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]}


def print_json(value: Any) -> None:
    """Print JSON with its control characters escaped, so that crawled text can't send commands to a terminal."""
    print(json.dumps(value, ensure_ascii=False, indent=2).translate(_ESCAPES))
