"""Reads the bytes of a site list, in any of its formats, into one entry for each site."""

import json
import re

from engine.errors import BadInput
from engine.operate.site_lists import ranges
from engine.operate.site_lists.csv_lists import looks_like_url, read_table
from engine.operate.site_lists.entries import Entry, Listing
from engine.operate.site_lists.toml import HEADING, read_toml

MAX_SITES = 50_000
MAX_BYTES = 32 * 2**20


def read(content: bytes, suffix: str = "", encoding: str | None = None) -> Listing:
    """Parse a site list. Bad rows are returned as problems. A file that can't be read at all raises BadInput."""
    if len(content) > MAX_BYTES:
        raise BadInput(f"A site list may have {MAX_BYTES // 2**20} MB at most. Split it.")
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise BadInput("This is a workbook or an archive. Save the list as CSV.")
    try:
        # Despite its module, this only tells UTF-8, UTF-16 and UTF-32 apart.
        text = content.decode(encoding or json.detect_encoding(content))
    except UnicodeError:
        raise BadInput(
            f"This is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding, as in --encoding gbk."
        ) from None
    except LookupError:
        raise BadInput(f"Unknown encoding {encoding!r}.") from None
    text = text.removeprefix("\ufeff")
    is_toml = suffix.lower() == ".toml" or any(map(HEADING.match, text.split("\n", 100)))
    return _expanded(read_toml(text) if is_toml else read_table(text))


def _expanded(listing: Listing) -> Listing:
    sound, total = [], 0
    for entry in listing.entries:
        try:
            _check_url(entry)
            total += ranges.count(entry.values)
            sound.append(entry)
        except BadInput as error:
            listing.problems[entry.line] = str(error)
        if total > MAX_SITES:
            raise BadInput(f"line {entry.line}: That makes more than {MAX_SITES:,} sites, the most for one import.")
    listing.entries = [Entry(entry.line, values) for entry in sound for values in ranges.expand(entry.values)]
    return listing


def _check_url(entry: Entry) -> None:
    url = str(entry.values.get("url", "")).strip()
    if url and not looks_like_url(url):
        raise BadInput(f"{url[:100]!r} is not a URL. Write it like https://docs.example.org/.")
    if re.search(r"\s", url):
        raise BadInput("The URL holds a space. Give one URL to a row, and write a space that belongs to it as %20.")
