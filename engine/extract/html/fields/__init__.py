"""Reads a page's fields, such as its price or author, from its markup."""
