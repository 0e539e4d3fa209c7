"""The search page, the API and the console."""
