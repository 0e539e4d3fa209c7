"""Ranking signals: what is known about a page apart from any query. `registry.py` lists them."""
