"""The stored pages in other programs' formats: JSON Lines, WARC, and a mirror to browse offline."""
