"""Documents and media, one module per family of formats."""
