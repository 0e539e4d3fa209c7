"""The two search backends, and the sync that keeps them up to date with the store."""
