"""A judgments file: on each line a query, and then the pages that answer it."""

import csv
import re
from itertools import dropwhile
from pathlib import Path

from engine.errors import BadInput
from engine.text.user_files import read_lines

_QUERY = re.compile(r"(quer(y|ies)|q|search( terms?)?|keywords?|查询|关键词)", re.IGNORECASE)
_PATHS = re.compile(r"[\w ]*(paths?|urls?|pages?|relevant|expected|results?|路径|网址|页面)[\w ]*", re.IGNORECASE)


def read_judgments(path: Path) -> dict[str, list[str]]:
    """The paths of each query. A query may have several lines."""
    lines = {n: line for n, line in enumerate(read_lines(path), 1) if line.strip(" \t,;|") and line[:2] != "# "}
    rows = _rows(lines, path)
    # What stands above the first row that has two cells is a title.
    rows = dict(dropwhile(lambda row: sum(map(bool, row[1])) < 2, rows.items()))
    if not rows:
        raise BadInput(f"{path} has no judgments. Each line should be a query, a tab, and the path of a page.")
    columns = _columns(next(iter(rows.values())))
    query_at, others = columns or (0, set())
    judgments: dict[str, list[str]] = {}
    for number, cells in list(rows.items())[bool(columns) :]:
        query = " ".join("".join(cells[query_at : query_at + 1]).split())
        paths = [cell for at, cell in enumerate(cells) if cell and at != query_at and at not in others]
        if not (query and paths):
            raise BadInput(f"{path}, line {number}: expected a query, a tab, and the path of a page.")
        judgments[query] = list(dict.fromkeys([*judgments.get(query, ()), *paths]))
    if not judgments:
        raise BadInput(f"{path} has a header and no judgments.")
    return judgments


def _columns(cells: list[str]) -> tuple[int, set[int]] | None:
    """If the row is a header: the column of the queries, and the columns that hold no paths, such as notes."""
    queries = [at for at, cell in enumerate(cells) if _QUERY.fullmatch(cell)]
    if not (queries and any(map(_PATHS.fullmatch, cells))):
        return None
    return queries[0], {at for at, cell in enumerate(cells) if cell and not _PATHS.fullmatch(cell)}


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
            rows[number] = cells
    return rows
