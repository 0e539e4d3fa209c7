"""Keyword stuffing and hidden keywords."""
