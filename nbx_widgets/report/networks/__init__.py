"""A network's explanation as a figure, a page, or text for a terminal."""
