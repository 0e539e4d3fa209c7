"""The database that every index is built from. This package holds all of the project's SQL."""
