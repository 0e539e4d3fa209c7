"""SQL for sites, pages, links, snapshots and the frontier."""
