"""What `make run` runs, and the little site that it shows when no URL is given."""
