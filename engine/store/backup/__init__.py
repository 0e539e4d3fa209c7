"""Copying a whole store."""
