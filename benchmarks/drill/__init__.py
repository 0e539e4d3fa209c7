"""A crawl on two scrapyd nodes, PgBouncer, PostgreSQL and two OpenSearch nodes, with failures. Run `make drill`."""
