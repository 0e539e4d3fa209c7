"""Text analysis, dictionaries and the query language."""
