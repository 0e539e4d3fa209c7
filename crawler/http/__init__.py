"""The parts of the download handler: one transfer with libcurl, content encodings, and certificates."""
