"""Text analysis: from the text of a page or a query to tokens, in any language."""
