"""Decision trees, forests and boosters."""
