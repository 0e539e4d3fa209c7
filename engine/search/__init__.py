"""Searching: from a query to its ranked results."""
