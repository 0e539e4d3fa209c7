"""The console, for administrators."""
