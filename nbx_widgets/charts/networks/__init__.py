"""A network's explanation as bars, colours and sentences."""
