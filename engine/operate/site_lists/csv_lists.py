"""Reading CSV, and plain lists of URLs."""

import csv
import difflib
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from typing import Any

from engine.errors import BadInput, unknown
from engine.operate.site_lists.entries import Entry, Listing
from engine.operate.spreadsheet import as_typed
from engine.options import SiteOptions, half_width

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 50  # rows
_SYNONYMS = {"urls": "url", "start_url": "url", "website": "url", "网址": "url", "site_name": "name", "名称": "name"}
_IGNORED = "#"
_TITLE = "Taken as a title, and passed over."
_COUNTS = ("depth", "page_budget", "host_pages")
_NUMBERS = (*_COUNTS, "weight", "delay", "concurrency", "min_interval", "max_interval")
_ADDRESS = re.compile(r"\w+:/|(localhost|\[[\w:]+\]|[^\s/]+[.:][\w{][^\s/]*)(/|\s*$|\s+#|[,;\t|])")


def read_table(text: str) -> Listing:
    for separator in _SEPARATORS:
        rows = _rows(text, separator)
        listing = Listing()
        for line, cells in islice(rows, _HEADER_WITHIN):
            if "url" in map(_column, cells):
                _read_rows(listing, _header(listing, line, cells), rows)
                return listing
            if any(cell.lower().startswith(("http://", "https://")) for cell in cells):
                listing.problems[line] = "This URL stands above the header row."
            elif not cells[0].startswith(("#", "sep=")):
                listing.notes[line] = _TITLE
    return _read_urls(text)


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that hold anything, each with the line on which it starts."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadInput(f"line {line}: {error}. Is a closing quotation mark missing?") from None


def _column(heading: str) -> str:
    name = re.sub(r"[\s-]+", "_", heading.lower())
    return _SYNONYMS.get(name, name)


def _header(listing: Listing, line: int, cells: list[str]) -> list[str]:
    """The option in each column. Columns of the user's own are ignored, unless they look like a misspelt option."""
    columns = [_IGNORED if name.startswith(_IGNORED) else name for name in map(_column, cells)]
    uses = Counter(name for name in columns if name not in ("", _IGNORED))
    foreign = dict.fromkeys(name for name in uses if name not in SiteOptions.model_fields)
    for name, count in uses.items():
        if name in foreign and difflib.get_close_matches(name, SiteOptions.model_fields, cutoff=0.7):
            hint = unknown("column", name, SiteOptions.model_fields)
            raise BadInput(f"line {line}: {hint} To have a column ignored, start its heading with #.")
        if name not in foreign and count > 1:
            raise BadInput(f"line {line}: The column {name!r} stands there twice.")
    if foreign:
        listing.notes[line] = f"These columns are not options, and are ignored: {', '.join(foreign)[:500]}."
    return [_IGNORED if name in foreign else name for name in columns]


def _read_rows(listing: Listing, columns: list[str], rows: Iterator[tuple[int, list[str]]]) -> None:
    at = columns.index("url")
    for line, cells in rows:
        repeats_header = len(cells) > at and _column(cells[at]) == "url"
        if repeats_header and all(one in (_IGNORED, _column(cell)) for one, cell in zip(columns, cells, strict=False)):
            continue
        try:
            if not _is_comment(columns, cells):
                listing.entries.append(Entry(line, _values(columns, cells)))
        except BadInput as error:
            listing.problems[line] = str(error)


def _is_comment(columns: list[str], cells: list[str]) -> bool:
    """Whether a row is a comment. In a first column of names or notes, a # may also begin a real value."""
    return cells[0].startswith("#") and (columns[0] == "url" or not any(cells[columns.index("url") :]))


def _values(columns: list[str], cells: list[str]) -> dict[str, Any]:
    values = {}
    for position, (column, cell) in enumerate(zip_longest(columns, cells, fillvalue="")):
        row_number = position == 0 and not column and cell.isdigit()
        if not cell or column == _IGNORED or row_number:
            continue
        if not column:
            raise BadInput(f"{cell[:100]!r} stands under no heading. Put quotation marks around a value with commas.")
        if "\n" in cell and column not in ("keep", "drop"):
            raise BadInput(f"The {column} runs over several lines. Is a closing quotation mark missing?")
        values[column] = _value(column, as_typed(cell))
    return values


def _value(column: str, cell: str) -> Any:
    if column in _NUMBERS:
        cell = half_width(cell)
        # 1,000 and 1.000 are each a thousand in some countries, and one in others.
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}" if column in _COUNTS else r"[1-9]\d{0,2},\d{3}", cell):
            whole, decimal = re.sub("[.,]", "", cell), float(cell.replace(",", "."))
            raise BadInput(f"The {column} {cell} is ambiguous. Write {whole} or {decimal:g}.")
        return cell.replace(",", ".")
    if cell.startswith('["') and SiteOptions.model_fields[column].default == ():
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            raise BadInput(f'The {column} should be a list like a,b or ["a", "b"].') from None
    return cell


def _read_urls(text: str) -> Listing:
    listing = Listing()
    for line, written in enumerate(io.StringIO(text, newline=None), 1):
        cell = re.sub(r"\s#.*", "", written).strip().strip(_SEPARATORS + " ")
        quoted = re.fullmatch(r'"([^"]*)"', cell)
        cell = quoted[1].strip() if quoted else cell
        if not cell or cell.startswith("#"):
            continue
        if not (listing.entries or listing.problems or looks_like_url(cell) or "://" in cell):
            listing.notes[line] = _TITLE
        elif not quoted and re.search(f"[{_SEPARATORS}]", cell):
            listing.problems[line] = (
                "Several columns need a header row with a column named url. "
                "If this is one URL, put quotation marks around it."
            )
        else:
            listing.entries.append(Entry(line, {"url": cell}))
    return listing


def looks_like_url(text: str) -> bool:
    """Whether a cell looks like a URL. A single word is a valid host name, but is more likely a title or a typo."""
    return _ADDRESS.match(text[:2000]) is not None
