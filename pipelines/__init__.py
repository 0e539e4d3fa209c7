"""What happens to a visit: deduplicate, store, index."""
