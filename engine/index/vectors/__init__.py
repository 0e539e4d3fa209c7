"""Search by meaning: the embedding model, the queue of passages to embed, and the vector index."""
