"""The queue of scanned PDF pages, and the text that OCR has read in them."""

from sqlalchemy import BigInteger, Column, Double, ForeignKey, Index, Integer, Table, Text

from engine.store.tables.columns import Id, metadata

# The rows of a PDF are erased with its snapshot.
scanned_pages = Table(
    "scanned_pages",
    metadata,
    Column("page_id", Id, ForeignKey("snapshots.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),  # within the PDF, from 1
    Column("file_hash", BigInteger, nullable=False),  # of the PDF's bytes
    Column("taken_at", Double),  # when a worker last began it: 0 if none has, and NULL once it is read
    Column("text", Text),  # kept so that the same file is not read twice
    Index(None, "taken_at", "page_id", "number"),
)
