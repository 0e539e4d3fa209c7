"""Extraction: turns a response's bytes into a `Document` with its text, metadata and links."""
