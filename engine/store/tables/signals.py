"""What ranking derives from the crawl."""
