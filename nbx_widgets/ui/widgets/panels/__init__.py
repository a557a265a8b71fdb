"""One file a panel. Panels read the state and send actions; they never import each other."""
