"""Near-duplicate pages, and which of them is the original."""
