"""Editions: the same page of a site in several versions or languages, which show as one result."""
