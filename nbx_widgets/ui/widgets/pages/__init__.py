"""The four pages. They read the state and send actions, and never import each other."""
