"""SQL for keeping the index up with the store."""
