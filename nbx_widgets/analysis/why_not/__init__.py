"""Why not another label? The fewest changes that would make it the favourite."""
