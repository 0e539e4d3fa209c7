"""The steps that make an item searchable: deduplicate, store, index."""
