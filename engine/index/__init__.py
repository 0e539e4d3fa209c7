"""The two search backends, and the sync that keeps them up with the store."""
