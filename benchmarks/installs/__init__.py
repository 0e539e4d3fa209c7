"""Real web applications, installed and filled with content, for `benchmarks.browser`."""
