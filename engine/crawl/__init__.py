"""Pure decisions of a crawl: scope, robots rules, traps, a page's life cycle and its next visit."""
