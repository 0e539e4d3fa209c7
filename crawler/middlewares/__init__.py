"""Downloader middlewares, one for each policy."""
