"""SQL for crawl jobs and for the scheduler."""
