"""OCR of scanned PDF pages: drawing them, recognising their text, and adding it to the document."""
