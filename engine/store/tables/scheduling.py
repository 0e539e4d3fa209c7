"""What the scheduler has started, and when it may start each site again."""

from sqlalchemy import JSON, Column, Double, Integer, Table, Text

from engine.store.tables.columns import Id, metadata, owner

# One row for each site that was ever scheduled. While `job` is set, the row is that job's claim on the site.
claims = Table(
    "claims",
    metadata,
    owner("site_id", "sites", primary_key=True),
    Column("number", Integer, nullable=False),  # raised by each claim and release, so that only one wins
    Column("job", Text),
    Column("node", Text),  # where its latest job went
    Column("until", Double, nullable=False),  # when the claim lapses; with no claim, when the site's rest ends
    Column("last_run", Id, nullable=False),  # the newest run that has been accounted for, or 0
    Column("failures", Integer, nullable=False),  # in a row
)

# The heartbeat of each running scheduler.
schedulers = Table(
    "schedulers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("expires_at", Double, nullable=False),
    Column("without_secret", JSON, nullable=False),  # the ids of the sites whose secrets it lacks
)
