"""Where the index may be wrong about who can see a page. Every search reads these tables."""

from sqlalchemy import BigInteger, Boolean, Column, ForeignKey, Table

from engine.store.tables.columns import Id, metadata

# Sites whose groups have ever changed, and sites that were erased. A row stays for good, so that an old copy of the
# index can't show their pages either.
regrouped_sites = Table(
    "regrouped_sites",
    metadata,
    Column("site_id", Id, primary_key=True, autoincrement=False),
    Column("version", BigInteger, nullable=False),  # counts the changes
    Column("written_version", BigInteger, nullable=False),  # the last change that the index is known to have
)

# Pages that searches leave out until the index has caught up on them. A row is deleted with the page's mark.
withheld_pages = Table(
    "withheld_pages",
    metadata,
    Column("page_id", Id, ForeignKey("marks.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("whole", Boolean, nullable=False),  # false where only the page's anchor text has to be hidden
)
