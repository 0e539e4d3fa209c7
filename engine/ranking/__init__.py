"""The ranking profile, and one module per signal."""
