"""Turns a stored page or document into Markdown, block by block."""
