"""The truth that every index is derived from, and the only SQL in the project."""
