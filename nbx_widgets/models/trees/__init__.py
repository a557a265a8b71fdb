"""Decision trees, forests and boosters. docs/trees.md has the mathematics."""
