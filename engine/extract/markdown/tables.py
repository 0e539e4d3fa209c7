"""Lays a table's cells out in a grid, since Markdown has no cells that span rows or columns."""

from selectolax.lexbor import LexborNode as Node

from engine.extract.html.tree import HEADINGS, attribute

_NOT_FOR_A_CELL = ", ".join(("table", "pre", *HEADINGS))
_WIDEST = 100

Row = list[Node | None]  # None is a place that a neighbouring cell spans


def grid_of(table: Node) -> list[Row] | None:
    """A table's cells as a grid.

    None for a layout table, or if a cell holds what Markdown cells can't, such as code.
    """
    if attribute(table, "role") == "presentation":
        return None
    if any(part.css_first(_NOT_FOR_A_CELL) for part in table.iter() if part.tag != "caption"):
        return None
    grid: list[Row] = []
    spanned_until: dict[int, int] = {}  # the last row that a cell from above covers, by column
    for number, cells in enumerate(table.css("tr")):
        row: Row = []
        for cell in (child for child in cells.iter() if child.tag in ("td", "th")):
            while spanned_until.get(len(row), -1) >= number:
                row.append(None)
            width = max(min(_span(cell, "colspan"), _WIDEST - len(row)), 1)
            spanned_until |= dict.fromkeys(range(len(row), len(row) + width), number + _span(cell, "rowspan") - 1)
            row += [cell, *[None] * (width - 1)]
        grid.append(row)
    columns = max((at + 1 for row in grid for at, cell in enumerate(row) if cell), default=0)
    if not 1 < columns <= _WIDEST:
        return None
    return [(row + [None] * columns)[:columns] for row in grid if row]


def is_header(row: Row) -> bool:
    cells = [cell for cell in row if cell]
    section = cells[0].parent and cells[0].parent.parent
    return bool(section and section.tag == "thead") or all(
        cell.tag == "th" or not cell.text().strip() for cell in cells
    )


def _span(cell: Node, name: str) -> int:
    value = attribute(cell, name)
    return max(int(value), 1) if value.isdecimal() and len(value) < 5 else 1
