"""The passages of searchable pages, and their vectors. They are erased when their page leaves the index."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, Table

from engine.store.tables.columns import Id, metadata

# A row for each page that has been cut into passages.
cut_pages = Table(
    "cut_pages",
    metadata,
    Column("page_id", Id, ForeignKey("signals.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("models", BigInteger, nullable=False),  # a hash of the embedding models that it was cut for
    Column("stamp", BigInteger, nullable=False),  # these two are the page's values in `signals` when it was cut
    Column("digest", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False, index=True),  # the vectors' version at its last change
)

passages = Table(
    "passages",
    metadata,
    Column("page_id", Id, ForeignKey("cut_pages.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("model", BigInteger, primary_key=True, autoincrement=False),  # a hash of the embedding model's name
    Column("position", Integer, primary_key=True, autoincrement=False),
    Column("start", Integer, nullable=False),  # in the page's indexed text
    Column("stop", Integer, nullable=False),
    Column("text_hash", BigInteger, nullable=False, index=True),  # of the model's name and the text that it is given
    Column("priority", Integer),  # the lowest is embedded first; NULL once it has a vector, -1 if refused
    Column("vector", LargeBinary),  # one signed byte for each dimension
    Index(None, "priority", "page_id", "model", "position"),
)
