"""What lets the user's own spiders feed the search engine, in this project or, through the add-on, in another."""
