"""What ranking derives from the crawl. Only the sync that has locked a site writes its rows."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Table, Text

from engine.store.tables.columns import Id, metadata, owner

# A row for each page that the index may hold. It is kept until the index has deleted the page too.
signals = Table(
    "signals",
    metadata,
    Column("page_id", Id, primary_key=True, autoincrement=False),
    Column("site_id", Id, nullable=False, index=True),
    Column("stage", Integer, nullable=False, index=True),  # engine.store.signals.page_signals.Stage
    Column("stamp", BigInteger, nullable=False),  # a hash of the content that the rest is derived from; 0 once gone
    Column("own_size", Integer, nullable=False),  # bytes of text that don't repeat across the site
    Column("authority", Double),  # log2 of its PageRank; NULL until the graph has been ranked with this page in it
    Column("sitewide", Boolean, nullable=False),  # most pages of some site link to it
    Column("farm", Boolean, nullable=False),  # it is part or target of a link farm
    Column("clicks", Double, nullable=False),
    Column("original_id", Id, index=True),  # the page that it is a near-duplicate of
    Column("digest", BigInteger, nullable=False),  # a hash of what the index holds; 0 where that is uncertain
    Column("review_at", Double, index=True),  # when its freshness next drops
    Column("rejected", Text),  # why the index refused it
    Column("notes", Text, nullable=False),  # why it is demoted, one reason a line
)

# The state of each site's links when its pages' authority was last computed.
site_rankings = Table(
    "site_rankings",
    metadata,
    owner("site_id", "sites", primary_key=True),
    Column("ranked_at", Double, nullable=False),
    Column("links_changed", BigInteger, nullable=False),  # the site's value at that time
    Column("conditions", JSON, nullable=False),  # values whose change always calls for a new ranking
    Column("links", BigInteger, nullable=False),
    Column("pages", BigInteger, nullable=False),
    Column(
        "provisional", Boolean, nullable=False
    ),  # it has yet to be ranked together with the sites that it is linked with
)

# What a page is compared with others by: a packed engine.signals.duplicates.signature.Signature.
likenesses = Table(
    "likenesses",
    metadata,
    Column("page_id", Id, primary_key=True, autoincrement=False),
    Column("likeness", LargeBinary, nullable=False),
)

# Locality-sensitive hashing: only pages that share a band are ever compared.
bands = Table(
    "bands",
    metadata,
    Column("band", BigInteger, primary_key=True, autoincrement=False),
    Column("page_id", Id, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

# The lines that repeat in one part of a site: all of it, a language or a folder.
templates = Table(
    "templates",
    metadata,
    owner("site_id", "sites", primary_key=True),
    Column("part", BigInteger, primary_key=True, autoincrement=False),
    Column("stamp", BigInteger, nullable=False),  # a hash of the pages that they were learned from
    Column("repeated", JSON, nullable=False),  # lines of main text that many of its pages have
    Column("sitewide", JSON, nullable=False),  # lines that every page has, with how often; only for the whole site
    Column("indexed_on", JSON, nullable=False),  # the URL keys of the few pages that keep the sitewide lines
)

# The endings that a site repeats in its titles, each with its separator.
title_suffixes = Table(
    "title_suffixes",
    metadata,
    owner("site_id", "sites", primary_key=True),
    Column("suffixes", JSON, nullable=False),
)

# What a page's own markup says of its version and its translations. Most pages say nothing, and have no row.
declared_editions = Table(
    "declared_editions",
    metadata,
    Column("page_id", Id, ForeignKey("signals.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("versions", JSON, nullable=False),
    Column("translations", JSON, nullable=False),  # for each `hreflang` link, a hash of its URL and its language
)

# A row for each page that has a version, or is in a family: one page in several versions or languages.
editions = Table(
    "editions",
    metadata,
    Column("page_id", Id, ForeignKey("signals.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("lead_id", Id, nullable=False, index=True),  # the family's default page
    Column("version", Text),
    Column("folder", Text),  # the name of its version's folder, which may be an alias such as "latest"
    Column("language", Text),  # that it is offered as, even if it has not been translated yet
    Column("age", Integer, nullable=False),  # 0 for the family's most current version, 1 for the next, and so on
    Column("position", Integer, nullable=False),  # in its family, where the lead is at 0
    Column("outdated", Boolean, nullable=False),  # its version is not the site's current one
)
