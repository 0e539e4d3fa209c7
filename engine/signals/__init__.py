"""What ranks a page whatever the query, with one folder or module for each signal."""
