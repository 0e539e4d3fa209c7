"""A page's main text as a list of blocks. Whole pages, sections, passages and quotations are all made from these."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from urllib.parse import unquote

from engine.extract.markdown.syntax import escape_inline, escape_line, fenced


class BlockRole(Enum):
    HEADING = auto()
    TERM = auto()  # of a definition list, such as a function's signature
    PARAGRAPH = auto()
    CODE = auto()
    ITEM = auto()  # of a list
    ROW = auto()  # of a table


@dataclass(slots=True)
class Block:
    """One heading, paragraph, list item, table row or piece of code.

    Its HTML is converted only on request, as that is slow.
    """

    role: BlockRole
    text: str  # plain. Code has its own lines, and any other block has a line for each paragraph or cell in it.
    html: tuple[str, ...] = ()  # one piece, or one for each cell of a row; none where the text is all there is
    base_url: str = ""
    level: int = 0  # of a heading
    depth: int = 0  # how many definitions it stands in
    language: str = ""  # of code
    fragment: str | None = None  # that links to it, where it opens a section
    targets: tuple[str, ...] = ()  # every id in it or just before it
    group: int = 0  # the items of one list, or the rows of one table, share this
    header: "Block | None" = None  # the row that names the columns, for the other rows of its table
    is_header: bool = False

    def markdown(self) -> str:
        if self.role is BlockRole.CODE:
            return fenced(self.text, self.language)
        parts = self._converted()
        if self.role is BlockRole.ROW:
            cells = (" ".join(part.split()).replace("|", "\\|") for part in parts)
            return f"| {' | '.join(cells)} |"
        return f"{'#' * self.level} {' '.join(parts[0].split())}" if self.level else parts[0]

    def _converted(self) -> list[str]:
        if self.html:
            from engine.extract.markdown.converter import Converter

            try:
                return list(map(Converter(self.base_url).convert, self.html))
            except RecursionError:
                pass  # hundreds of unclosed tags: the text will do
        escape = escape_inline if self.level else escape_line
        return ["  \n".join(map(escape, self.text.split("\n")))]


def to_markdown(blocks: Sequence[Block]) -> str:
    """Convert consecutive blocks to Markdown. If they begin inside a table, the table's header is added."""
    parts, group = [], 0
    for block in blocks:
        continues, group = bool(block.group) and block.group == group, block.group
        markdown = _table_opening(block) if block.role is BlockRole.ROW and not continues else block.markdown()
        if markdown.strip():
            parts += ["\n" if continues else "\n\n", markdown]
    return "".join(parts[1:])


def _table_opening(row: Block) -> str:
    """A table's first row with its header. Markdown requires a header, so a table without one gets an empty one."""
    rule = "|" + " --- |" * len(row.html)
    if row.is_header:
        return f"{row.markdown()}\n{rule}"
    header = row.header.markdown() if row.header else "|" + "  |" * len(row.html)
    return f"{header}\n{rule}\n{row.markdown()}"


def section(blocks: Sequence[Block], fragment: str) -> Sequence[Block] | None:
    """The blocks that a URL's fragment stands for: a heading with all under it, a definition, or a page of a PDF."""
    name = unquote(fragment)
    start = next((at for at, block in enumerate(blocks) if name in (unquote(block.fragment or ""), *block.targets)), -1)
    if start < 0:
        return None
    first, end = blocks[start], start + 1
    # Several terms may share one definition.
    while (
        first.role is BlockRole.TERM
        and end < len(blocks)
        and (blocks[end].role, blocks[end].depth) == (first.role, first.depth)
    ):
        end += 1
    while end < len(blocks) and not _ends_section(first, blocks[end]):
        end += 1
    return blocks[start:end]


def _ends_section(first: Block, block: Block) -> bool:
    if first.role is BlockRole.HEADING:
        return 0 < block.level <= first.level
    if first.role is BlockRole.TERM:
        return block.depth <= first.depth
    return bool(block.level or block.fragment)


def headings_above(blocks: Sequence[Block], at: int) -> list[str]:
    """The headings that a block stands under, the outermost first. A heading counts as standing under itself."""
    path: list[Block] = []
    for block in reversed(blocks[: at + 1]):
        if block.level and (not path or block.level < path[-1].level):
            path.append(block)
    return [" ".join(block.text.split()) for block in reversed(path)]


def fragment_at(blocks: Sequence[Block], at: int) -> str | None:
    """The fragment of the innermost section or definition that holds a block."""
    depth = blocks[at].depth + (blocks[at].role is BlockRole.TERM)
    for block in reversed(blocks[: at + 1]):
        if block.role is not BlockRole.TERM:
            depth = min(depth, block.depth)
        if block.fragment and (block.role is not BlockRole.TERM or block.depth < depth):
            return block.fragment
    return None
