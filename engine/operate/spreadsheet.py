"""CSV whose cells a spreadsheet shows as text, and never runs as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from engine.errors import printable

# Apostrophes that were there already count too, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")


def write_csv(rows: Iterable[Sequence[object]]) -> bytes:
    """Write CSV as UTF-8 with a BOM, without which Excel garbles all but ASCII."""
    text = io.StringIO()
    csv.writer(text).writerows([_defused(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _defused(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return printable(f"'{cell}" if _FORMULA.match(cell) else cell)


def as_typed(cell: str) -> str:
    """A cell without the apostrophe that `write_csv` put before it."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
