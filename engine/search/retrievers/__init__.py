"""Ways of finding pages besides their words. engine.search.fusion adds their scores to the word match."""
