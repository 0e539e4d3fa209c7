"""Worker processes, for work that must be isolated or that should use a further core."""
