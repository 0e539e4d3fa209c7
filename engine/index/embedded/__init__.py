"""The embedded index: tantivy, in a folder of the home."""
