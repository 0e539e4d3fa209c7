"""SQL for accounts, searches, clicks and pins."""
