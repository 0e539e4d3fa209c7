"""The decisions of a crawl: scope, traps, a page's life cycle, recording a visit, and the removal guard."""
