"""Many sites at once: lists of URLs, CSV and TOML, read into the store and written out of it."""
