"""A crawl on two scrapyd nodes, PostgreSQL and two OpenSearch nodes, while one of each fails. Run `make drill`."""
