"""HTML pages. Each module reads one thing from the same tree."""
