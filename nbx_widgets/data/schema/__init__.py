"""What a cell means. Every value, wherever it comes from, is read by these rules and no others."""
