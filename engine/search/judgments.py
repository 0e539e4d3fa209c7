"""A judgments file: on each line a query, and then the pages that answer it."""

import csv
import re
from pathlib import Path

from engine.errors import BadInput
from engine.text.files import read_lines

_HEADER = re.compile(r"(quer(y|ies)|q|search( terms?)?|keywords?|查询|关键词)", re.IGNORECASE)
_COLUMN = re.compile(r"[\w ]*(paths?|urls?|pages?|relevant|expected|results?|路径|网址|页面)[\w ]*", re.IGNORECASE)


def read_judgments(path: Path) -> dict[str, list[str]]:
    """The paths of each query. A query may have several lines."""
    lines = {n: line for n, line in enumerate(read_lines(path), 1) if line.strip(" \t,;|") and line[:2] != "# "}
    rows = _rows(lines, path)
    first = next((number for number, cells in rows.items() if len(cells) > 1 and cells[0]), None)
    if first is None:
        raise BadInput(f"{path} has no judgments. Each line should be a query, a tab, and the path of a page.")
    # What stands above the first row that has two cells is a title.
    start = first + 1 if _is_header(rows[first]) else first
    judgments: dict[str, list[str]] = {}
    for number, (query, *paths) in rows.items():
        if number < start:
            continue
        if not (query and paths):
            raise BadInput(f"{path}, line {number}: expected a query, a tab, and the path of a page.")
        judgments[query] = list(dict.fromkeys([*judgments.get(query, ()), *paths]))
    if not judgments:
        raise BadInput(f"{path} has a header and no judgments.")
    return judgments


def _is_header(cells: list[str]) -> bool:
    return bool(_HEADER.fullmatch(cells[0]) and _COLUMN.fullmatch(cells[1]))


def _rows(lines: dict[int, str], path: Path) -> dict[int, list[str]]:
    # A tab wherever there is one; otherwise the separator that most lines have.
    tabs = any("\t" in line for line in lines.values())
    separator = "\t" if tabs else max(";|,", key=lambda mark: sum(mark in line for line in lines.values()))
    # A spreadsheet quotes cells, and a person quotes phrases. Only a spreadsheet doubles quotes or quotes a path.
    quoted = not tabs or any('""' in line or '\t"' in line for line in lines.values())
    rows = {}
    for number, line in lines.items():
        try:
            [cells] = csv.reader([line], delimiter=separator, quotechar='"' if quoted else None, skipinitialspace=True)
        except csv.Error as error:
            raise BadInput(f"{path}, line {number}: {error}.") from None
        if any(cells := [cell.strip() for cell in cells]):
            rows[number] = [cells[0], *filter(None, cells[1:])]
    return rows
