"""OCR of scanned PDF pages: telling them, reading them, and adding their text to a document."""
