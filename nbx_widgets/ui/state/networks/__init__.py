"""What the user has chosen on a network's screen."""
