"""Signals from links: anchor text, authority and link farms."""
