"""Slow work that follows a crawl, such as OCR. It waits in the store, and holds up no crawl or search."""
