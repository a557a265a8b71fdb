"""A linear model on sentence embeddings."""
