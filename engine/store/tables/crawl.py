"""Sites, pages, links and the work of crawling them."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

from engine.store.tables.columns import Id, metadata, owner

# Small named values about the installation, such as which index the store was last synced to.
facts = Table("facts", metadata, Column("name", Text, primary_key=True), Column("value", JSON, nullable=False))

sites = Table(
    "sites",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("options", JSON, nullable=False),
    Column("landing_url", Text),  # where the start URL redirects to
    Column("pass_started", Double),  # when the unfinished deep crawl began, if there is one
    Column("crawled_at", Double),  # when the last deep crawl finished
    Column("judged_by", BigInteger),  # a hash of the scope that its URLs were last judged by
    Column("read_by", BigInteger),  # a hash of the options that its pages were last extracted with
    Column("links_lost", Boolean, nullable=False, default=False),  # so its routes must be measured again
    Column("links_changed", BigInteger, nullable=False, default=0),  # a running count of links added or removed
    sqlite_autoincrement=True,
)

# Every URL that a site has met, fetched or not. A URL that two sites meet has a row in each, with one key.
pages = Table(
    "pages",
    metadata,
    Column("id", Id, primary_key=True),
    owner("site_id", "sites"),
    Column("key", BigInteger, nullable=False),  # engine.urls.url_key
    Column("url", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("detail", Text),  # the robots line, the scope rule, the error
    Column("searchable", Boolean, nullable=False),  # whether the index should hold it
    Column("depth", Integer, nullable=False),
    Column("hops", Integer, nullable=False),  # redirects in a row that led here
    Column("root", Boolean, nullable=False),  # the start page, or a sitemap that needs no link
    Column("found_on", Id),  # the page before it on the shortest route
    Column("family", BigInteger),  # the trap budget that it was counted against
    Column("target_id", Id),  # where it redirects to, or the original of an exact duplicate
    Column("first_seen", Double, nullable=False),
    Column("visited_at", Double),
    Column("added_at", Double),  # when it last entered the results
    Column("changed_at", Double),  # when its text last changed after that
    Column("removed_at", Double),  # when it left the results
    Column("next_visit", Double),  # NULL for a URL that is not fetched
    Column("status", Integer),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("body_hash", BigInteger),
    Column("text_hash", BigInteger),
    Column("side_hash", BigInteger),  # of the text outside its main text
    Column("canonical_key", BigInteger),
    Column("failures", Integer, nullable=False),  # in a row
    Column("failing_since", Double),
    Column("checks", Double, nullable=False),  # the number of revisits; older ones count for less
    Column("changes", Double, nullable=False),  # how many of those found a change
    Column("watched", Double, nullable=False),  # the seconds that they span
    Column("kind", Text),
    Column("title", Text),
    Column("language", Text),
    Column("content_type", Text),
    Column("size", BigInteger),
    Column("modified", Double),  # the content's own date, else Last-Modified
    Index(None, "key", "site_id", unique=True),
    Index(None, "site_id", "next_visit"),
    Index(None, "text_hash"),
    Index(None, "target_id"),
    sqlite_autoincrement=True,
)

# The latest content of a page. A searchable page has none where it is known by name and anchor text alone.
snapshots = Table(
    "snapshots",
    metadata,
    owner("page_id", "pages", primary_key=True),
    Column("taken_at", Double, nullable=False),
    Column("headers", JSON, nullable=False),
    Column("document", LargeBinary, nullable=False),
    Column("thumbnail", LargeBinary),
    Column("body", LargeBinary, nullable=False),
)

# Snapshots that were found damaged. A row goes with its snapshot, when the page has been fetched again.
damaged_snapshots = Table(
    "damaged_snapshots",
    metadata,
    Column("page_id", Id, ForeignKey("snapshots.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
)


def retention_columns() -> tuple[Column[float], ...]:
    """The age of a row that is erased after a time: engine.store.crawl.retention."""
    return (
        Column("kept_for", Double, nullable=False, server_default="0"),  # seconds
        Column("counted_at", Double, nullable=False),  # when that was last brought up to date
    )


# The snapshots of pages that have left the results. They are shown to nobody, and are erased after a time.
kept_snapshots = Table(
    "kept_snapshots",
    metadata,
    Column("page_id", Id, ForeignKey("snapshots.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    *retention_columns(),
)

# The text that a page had before a short one took its place. Only `why` shows it, and it is erased after a time.
replaced_texts = Table(
    "replaced_texts",
    metadata,
    owner("page_id", "pages", primary_key=True),
    Column("text", LargeBinary, nullable=False),
    *retention_columns(),
)

# Documents to extract again from their snapshots: engine.store.crawl.outdated_documents.
outdated_documents = Table(
    "outdated_documents",
    metadata,
    Column("page_id", Id, ForeignKey("snapshots.page_id", ondelete="CASCADE"), primary_key=True, autoincrement=False),
    Column("due_at", Double, nullable=False),
)

# Both ends are rows of one site. Foreign keys would slow the largest table, so sites.erase clears it.
links = Table(
    "links",
    metadata,
    Column("source_id", Id, primary_key=True, autoincrement=False),
    Column("target_id", Id, primary_key=True, autoincrement=False, index=True),
    Column("flags", Integer, nullable=False),
    Column("first_seen", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    sqlite_with_rowid=False,
)

# The pages that wait to be fetched. The lowest rank comes first.
frontier = Table(
    "frontier",
    metadata,
    owner("page_id", "pages", primary_key=True),
    Column("site_id", Id, nullable=False),
    Column("host", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Index(None, "site_id", "host", "rank", "page_id"),
)

# The last few visits of each page, which `why` shows.
visits = Table(
    "visits",
    metadata,
    owner("page_id", "pages", primary_key=True),
    Column("at", Double, primary_key=True),
    Column("outcome", Text, nullable=False),  # changed, unchanged, or a reason
    Column("status", Integer),
    Column("detail", Text),
    Column("seconds", Double, nullable=False),
    sqlite_with_rowid=False,
)

# Visits that would remove or overwrite a page's text, and wait for the removal guard.
holds = Table(
    "holds",
    metadata,
    owner("page_id", "pages", primary_key=True),
    Column("site_id", Id, nullable=False, index=True),
    Column("reason", Text, nullable=False),  # the page's reason once the visit is applied
    Column("sameness", BigInteger),  # a hash of the new text's wording, or of a permanent redirect's target
    Column("at", Double, nullable=False),  # the time of the visit
    Column("blocked", Boolean, nullable=False),  # the guard has refused it, and the operator has been told
    Column("visit", LargeBinary, nullable=False),
    Column("change", Text, nullable=False, server_default="removal"),  # a held_visits.Change
    Column("agreed_for", Double, nullable=False, server_default="0"),  # seconds for which visits have said the same
)

# The index queue: a mark for each page that the index is behind on, because it was
# changed, removed, erased, or the target of a changed link.
# Marking again raises the version, and the sync clears only the version that it read.
marks = Table(
    "marks",
    metadata,
    Column("page_id", Id, primary_key=True, autoincrement=False),
    Column("version", BigInteger, nullable=False),
    Column("site_id", Id, nullable=False, server_default="0"),
    Index(None, "site_id", "page_id"),
)

# Pages that a sync has found to be out of date, but whose site another sync may be working on. The next sync of that
# site turns them into marks. Rows are only added and deleted, so two syncs never wait for each other here.
handovers = Table(
    "handovers",
    metadata,
    Column("id", Id, primary_key=True),
    Column("page_id", Id, nullable=False),
    Column("site_id", Id, nullable=False, index=True),
    Column("regroup", Boolean, nullable=False),  # its group of copies must be found again, too
    sqlite_autoincrement=True,
)

# One crawling process.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("node", Text, nullable=False),  # the machine's name
    Column("pid", Integer, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("expires_at", Double, nullable=False),  # pushed on by each heartbeat
    Column("stop_requested", Boolean, nullable=False, default=False),
)

# Which job may crawl a host. One job at a time keeps politeness simple.
leases = Table(
    "leases",
    metadata,
    Column("host", Text, primary_key=True),
    Column("job_id", Text, nullable=False, index=True),
)

# One job's work on one site.
runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    owner("site_id", "sites", index=True),
    Column("job_id", Text, nullable=False, index=True),
    Column("deep", Boolean, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),  # NULL while it runs, and after a crash
    Column("ending", Text),  # finished, failed, stopped, max_pages, max_time, max_bytes or disk_full
    Column("message", Text),
    Column("visited", Integer, nullable=False, default=0),
    Column("added", Integer, nullable=False, default=0),
    Column("changed", Integer, nullable=False, default=0),
    Column("removed", Integer, nullable=False, default=0),
    Column("errors", Integer, nullable=False, default=0),
    Column("bytes", BigInteger, nullable=False, default=0),
    Column("pages", Integer),  # searchable pages when it ended
    Column("mean_age", Double),  # seconds since those pages were last visited, when it ended
)
