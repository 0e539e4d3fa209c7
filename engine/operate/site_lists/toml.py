"""Reading TOML: one [[site]] table for each site."""

import re
import tomllib

from engine.errors import BadInput
from engine.operate.site_lists.entries import Entry, Listing

HEADING = re.compile(r"""[ \t]*\[\[\s*["']?sites?["']?\s*\]\]""", re.IGNORECASE)


def read_toml(text: str) -> Listing:
    try:
        content = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadInput(f"This is not valid TOML: {error}.") from None
    if not content:
        return Listing()
    (key, tables), *others = content.items()
    lines = [number for number, line in enumerate(text.split("\n"), 1) if HEADING.match(line)]
    if others or key.lower() not in ("site", "sites") or not isinstance(tables, list) or len(tables) != len(lines):
        raise BadInput('Give each site a table of its own, and nothing else: [[site]] on one line, then url = "…".')
    listing = Listing()
    for line, table in zip(lines, tables, strict=True):
        values = {name.lower().replace("-", "_"): value for name, value in table.items()}
        if len(values) < len(table):
            listing.problems[line] = "An option is given twice, in different spellings."
        else:
            listing.entries.append(Entry(line, values))
    return listing
