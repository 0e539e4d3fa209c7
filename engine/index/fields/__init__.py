"""The fields of the index, the same on both backends."""
