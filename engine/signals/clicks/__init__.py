"""Searchers' clicks as votes for a page."""
