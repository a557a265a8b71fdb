"""What surrounds the pages: the header, the drawers, and opening and saving work."""
