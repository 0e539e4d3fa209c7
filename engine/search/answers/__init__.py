"""Answers to questions, quoted from a page or written by a chat server, with their sources."""
